"""`python -m foldgauge`."""

from foldgauge.cli.app import main

if __name__ == "__main__":
    main()
