"""Learn one column of a CSV table from the others, or predict it. See --help."""

import sys
from pathlib import Path

sys.path.insert(1, str(Path(__file__).resolve().parent.parent))  # in a clone, online_linear.py is there

from online_toolkit.cli.csv import main

if __name__ == "__main__":
    sys.exit(main())
