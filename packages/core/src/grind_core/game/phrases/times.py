"""Times of day: "3pm", "15:00", "at 6 in the morning"."""

from datetime import time

PARTS_OF_DAY = {"morning": time(9), "afternoon": time(14), "evening": time(18), "night": time(20)}
# The hours that mean the other half of the clock, when neither am nor pm is said.
_FLIPPED = {
    "morning": range(0),
    "afternoon": range(1, 12),
    "evening": range(1, 12),
    "night": range(6, 13),
    "tonight": range(6, 13),
}
_FLIPPED_IN_A_PLAN = range(1, 7)  # nobody plans for "3:30" at night


def split_time(words: list[str], *, past: bool = False) -> tuple[list[str], time | None]:
    """Take a time of day off the end of the words, or off their start."""
    part = next((word for word in words if word in _FLIPPED), None)
    flipped = _FLIPPED[part] if part else range(0) if past else _FLIPPED_IN_A_PLAN
    timed = words
    if words[-3:] == ["in", "the", part] or words[-2:] == ["at", part]:
        timed = words[: -3 if words[-2] == "the" else -2]
    for size in (3, 2, 1):
        if size <= len(timed) and (at := _read_time(timed[-size:], flipped)) is not None:
            return timed[:-size], at
    for size in (3, 2, 1):
        if size < len(timed) and (at := _read_time(timed[:size], flipped)) is not None:
            return timed[size:], at
    return words, None


def readings(words: list[str]) -> list[time]:
    """What a time that stands alone could be: "6:30" is two times, "06:30" and "6:30pm" one."""
    bare = words[1:] if words[:1] == ["at"] else words
    both = (_read_time(["at", *bare], flipped) for flipped in (range(0), range(1, 13)))
    return sorted({at for at in both if at is not None})


def _read_time(words: list[str], flipped: range) -> time | None:
    announced = words[0] == "at"
    words = words[announced:]
    if not words or words[1:] not in ([], ["am"], ["pm"], ["a.m"], ["p.m"], ["o'clock"]):
        return None
    text = "".join(words).replace(".m", "m")
    if text in ("noon", "midday", "midnight"):
        return time(0 if text == "midnight" else 12)
    digits = text.removesuffix("o'clock").rstrip("apm")
    suffix = text[len(digits) :]
    hours, colon, minutes = digits.replace(".", ":" if suffix or announced else ".").partition(":")
    minutes = minutes.removesuffix(":00") if len(minutes) == 5 else minutes
    well_formed = hours.isdecimal() and len(hours) <= 2
    well_formed &= not colon or (len(minutes) == 2 and minutes.isdecimal() and int(minutes) < 60)
    if not well_formed or not (colon or announced or suffix not in ("", "a", "p")):
        return None
    hour, minute = int(hours), int(minutes or 0)
    if suffix in ("am", "a", "pm", "p"):
        return time(hour % 12 + 12 * (suffix[0] == "p"), minute) if 0 < hour < 13 else None
    if suffix not in ("", "o'clock") or hour > 23:
        return None
    return time((hour + 12 * (hour in flipped and hours[0] != "0")) % 24, minute)
