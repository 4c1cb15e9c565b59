"""The `grind` command."""

import gc
import sys


def main() -> None:
    # Collecting during imports and again at exit would cost more than most commands do.
    gc.disable()
    if sys.argv[1:] == ["prompt"]:
        from contextlib import suppress

        from grind_cli.prompt_line import print_line

        with suppress(Exception):  # on any trouble, the usual path below explains it
            print_line()
            gc.freeze()
            return
    from grind_cli.app import run
    from grind_core.models.lean_sdk import import_sdks_sparingly

    import_sdks_sparingly()
    status = run(sys.argv[1:])
    gc.freeze()
    sys.exit(status)
