#!/usr/bin/env python
"""Django's commands, and every `crowdspan` command, on the data of this checkout."""

import os
import sys
from pathlib import Path

from annotation_platform.cli.main import COMMAND_NAMES, main

if __name__ == "__main__":
    os.environ.setdefault("CROWDSPAN_DATA_DIR", str(Path(__file__).parent / "crowdspan-data"))
    if sys.argv[1:2] and sys.argv[1] not in {*COMMAND_NAMES, "--help"}:
        sys.argv.insert(1, "manage")
    main()
