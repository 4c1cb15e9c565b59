from datetime import UTC, datetime, timedelta


class FakeClock:
    """A clock that moves only when told to. Moments without an offset are UTC."""

    def __init__(self, moment):
        self.set(moment)

    def __call__(self):
        return self.moment

    def set(self, moment):
        parsed = datetime.fromisoformat(str(moment))
        self.moment = parsed.replace(tzinfo=parsed.tzinfo or UTC).astimezone(UTC)

    def advance(self, **delta):
        self.moment += timedelta(**delta)
