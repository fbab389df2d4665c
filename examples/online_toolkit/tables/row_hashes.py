"""Hashes of the rows that a model has learned, so that an update can skip them."""

import json
from base64 import b64decode, b64encode
from collections import Counter
from collections.abc import Iterable
from hashlib import blake2b

from .encoders import Example

HASH_SIZE = 6  # bytes; a million new rows against a million learned ones give 0.004 expected collisions
JSON_ENCODER = json.JSONEncoder(sort_keys=True)


class RowHashes:
    """A multiset of examples. Features and class are hashed, so column order, spelling and ids make no difference."""

    def __init__(self, encoded: str = "") -> None:
        self._data = bytearray(b64decode(encoded, validate=True))
        if len(self._data) % HASH_SIZE:
            raise ValueError(f"row_hashes must have a multiple of {HASH_SIZE} bytes, got {len(self._data)}")

    def __len__(self) -> int:
        return len(self._data) // HASH_SIZE

    def add_examples(self, examples: Iterable[Example]) -> None:
        self._data += b"".join(map(hash_example, examples))

    def match_examples(self, examples: Iterable[Example]) -> list[bool]:
        """Return whether each example was learned. A row that was learned n times matches at most n examples."""
        remaining = self._count_hashes()
        matches = []
        for digest in map(hash_example, examples):
            matches.append(remaining[digest] > 0)
            remaining[digest] -= 1
        return matches

    def compute_duplicate_rate(self) -> float:
        """Return the fraction of rows that equal another row, which estimates how often a new row matches by chance."""
        return sum(count for count in self._count_hashes().values() if count > 1) / len(self)

    def _count_hashes(self) -> Counter[bytes]:
        data = bytes(self._data)
        return Counter(data[offset : offset + HASH_SIZE] for offset in range(0, len(data), HASH_SIZE))

    def encode_base64(self) -> str:
        return b64encode(self._data).decode()


def hash_example(example: Example) -> bytes:
    """Saved models depend on this exact encoding."""
    return blake2b(JSON_ENCODER.encode(example).encode(), digest_size=HASH_SIZE).digest()
