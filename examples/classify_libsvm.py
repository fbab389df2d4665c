"""online_linear.py's command, with --auto, --bins and the toolkit's other options. See --help."""

import sys
from pathlib import Path

sys.path.insert(1, str(Path(__file__).resolve().parent.parent))  # in a clone, online_linear.py is there

from online_toolkit.cli.libsvm import main

if __name__ == "__main__":
    sys.exit(main())
