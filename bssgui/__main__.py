"""`python -m bssgui` is the `bssgui` command."""

import sys

from bssgui.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
