"""The one kind of error that users are meant to read."""


class GrindError(Exception):
    """A refusal or failure whose message says what was wrong and what to do instead."""
