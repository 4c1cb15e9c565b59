"""The `grind` command."""

import gc
import sys


def main() -> None:
    # Collecting during imports and again at exit would cost more than most commands do.
    gc.disable()
    from grind_cli.app import run

    status = run(sys.argv[1:])
    gc.freeze()
    sys.exit(status)
