"""Run the command as ``python -m conjucheck``."""

from conjucheck.cli import main

if __name__ == "__main__":
    main()
