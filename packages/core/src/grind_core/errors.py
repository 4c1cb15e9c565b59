"""The one kind of error that users are meant to read."""


class GrindError(Exception):
    """A refusal or failure whose message says what was wrong and what to do instead."""


def bug_report(error: BaseException | None) -> str:
    """For any other error. Mask it: an exception may quote a secret."""
    return f"Grind hit a bug: {error!r}. Run again with GRIND_DEBUG=1 for a traceback to report."
