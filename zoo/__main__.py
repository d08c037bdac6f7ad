"""`python -m zoo` is the `crackzoo` command."""

from zoo.cli import main

if __name__ == "__main__":
    main()
