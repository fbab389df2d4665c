"""The examples' reader for labelled raw text."""

import sys
from pathlib import Path

type Message = tuple[str, str]  # (label, text)


def read_messages(path: str) -> list[Message]:
    """Read `label<TAB>text` lines and skip blank ones, or exit with an error message."""
    try:
        lines = Path(path).read_text("utf-8-sig").split("\n")
    except (OSError, ValueError) as error:
        sys.exit(f"error: {path}: {error}")
    messages = []
    for line_number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        label, tab, text = line.partition("\t")
        if not tab:
            sys.exit(f"error: {path}: line {line_number}: expected label<TAB>text, got {line[:60]!a}")
        messages.append((label, text))
    if len(messages) < 2:
        sys.exit(f"error: {path}: expected at least 2 label<TAB>text lines, got {len(messages)}")
    return messages
