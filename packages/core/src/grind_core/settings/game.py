"""How the player's days and weeks are counted."""

from datetime import time
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from grind_core.config import WEEKDAYS, parse_time_of_day, parse_weekday, parse_zone
from grind_core.settings.section import Section

TimeOfDay = Annotated[time, BeforeValidator(parse_time_of_day)]


class GameSettings(Section):
    timezone: Annotated[str, AfterValidator(lambda name: str(parse_zone(name)))] | None = None
    day_start: TimeOfDay = time()
    week_start: Annotated[str, BeforeValidator(lambda day: WEEKDAYS[parse_weekday(day)])] = "monday"
