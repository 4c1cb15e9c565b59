"""How the player's days and weeks are counted."""

from datetime import time, tzinfo
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from grind_core.config import WEEKDAYS, parse_time_of_day, parse_weekday, parse_zone
from grind_core.settings.section import Section

TimeOfDay = Annotated[time, BeforeValidator(parse_time_of_day)]


class GameSettings(Section):
    timezone: Annotated[str, AfterValidator(lambda name: str(parse_zone(name)))] | None = None
    day_start: TimeOfDay = time()
    week_start: Annotated[str, BeforeValidator(lambda day: WEEKDAYS[parse_weekday(day)])] = "monday"

    def calendar_settings(self) -> tuple[tzinfo | None, time, int]:
        """What a `Calendar` is made of."""
        zone = parse_zone(self.timezone) if self.timezone else None
        return zone, parse_time_of_day(self.day_start), parse_weekday(self.week_start)
