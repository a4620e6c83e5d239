"""`python -m annotation_platform` is the `crowdspan` command."""

from annotation_platform.cli.main import main

if __name__ == "__main__":
    main()
