"""Reminders and unattended work."""

import re
from datetime import time
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, NonNegativeFloat, PositiveInt

from grind_core.config import parse_time_of_day
from grind_core.settings.section import Section

OFF = "off"


def _is_off(value: object) -> bool:
    return value is False or str(value).strip().lower() in (OFF, "", "none", "false")


def _time_or_off(value: object) -> str:
    return OFF if _is_off(value) else f"{parse_time_of_day(value):%H:%M}"


def _hours_or_off(value: object) -> str:
    if _is_off(value):
        return OFF
    ends = re.split(r"[-–]| to ", str(value))
    if len(ends) != 2 or parse_time_of_day(ends[0]) == parse_time_of_day(ends[1]):
        raise ValueError(f'"{value}" is not a span of hours; write it like "22:00-07:00"')
    return "-".join(map(_time_or_off, ends))


def _address(value: str) -> str:
    if value and not value.startswith(("http://", "https://", "${secret:")):
        raise ValueError('give an address that starts with https://, or "${secret:NAME}"')
    return value


def _secret(value: str) -> str:
    if value and not re.fullmatch(r"\$\{secret:\w+\}", value):
        raise ValueError('store it with `grind secret set NAME`, and write "${secret:NAME}" here')
    return value


def time_of(setting: str) -> time | None:
    return None if setting == OFF else parse_time_of_day(setting)


TimeOrOff = Annotated[str, BeforeValidator(_time_or_off)]
Address = Annotated[str, AfterValidator(_address)]


class ForgeSettings(Section):
    quiet_hours: Annotated[str, BeforeValidator(_hours_or_off)] = OFF
    due_reminders: bool = True
    due_reminder_minutes: Annotated[int, Field(ge=0, le=1440)] = 0  # how long before
    streak_warning: TimeOrOff = "20:00"
    morning_brief: TimeOrOff = OFF
    evening_review: TimeOrOff = OFF
    worded_briefs: bool = False

    desktop_notifications: bool = True
    ntfy_url: Address = ""
    ntfy_token: Annotated[str, AfterValidator(_secret)] = ""
    webhook_url: Address = ""

    delegate_max_cost: NonNegativeFloat = 2  # 0 means none
    delegate_max_requests: PositiveInt = 200

    def quiet_span(self) -> tuple[time, time] | None:
        start, _, end = self.quiet_hours.partition("-")
        return (parse_time_of_day(start), parse_time_of_day(end)) if end else None
