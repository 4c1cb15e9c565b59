"""Remembering, pinning and forgetting."""

from datetime import date, time
from pathlib import Path
from typing import Any

from grind_core.actions.turn import Look
from grind_core.config import parse_time_of_day
from grind_core.errors import GrindError
from grind_core.game.phrases.when import parse_when
from grind_core.text import one_line, valid_unicode
from grind_core.trust import secrets
from grind_core.vault import Vault, erasure, memories
from grind_core.vault.memories import Kind, Memory

LONGEST_MEMORY = 1000  # characters


class NoRoomToPin(GrindError):
    pass


def draft(
    seen: Look,
    text: str,
    kind: Kind = "fact",
    *,
    pinned: bool = False,
    expires: str | None = None,
    workspace: Path | None = None,
    hours: str | None = None,
    saved_by: str = "user",
    conversation: str | None = None,
    outside: bool = False,
) -> Memory:
    """A checked memory, not yet saved. An instruction is of use only when pinned, so it is."""
    return Memory(
        0,
        _wording(text),
        kind,
        pinned or kind == "instruction" or bool(workspace or hours),
        _last_day(seen, expires),
        valid_unicode(str(workspace)) if workspace else None,
        _hours(hours),
        seen.now,
        saved_by,
        conversation,
        outside,
    )


def remember(seen: Look, memory: Memory, pinned_tokens: int) -> Memory:
    """Save it. Saying the same thing again updates the first, and never unpins it."""
    with seen.db.write():
        for known in memories.with_text(seen.db, memory.text):
            adds_nothing = not memory.pinned and (known.pinned or not memory.expires)
            if adds_nothing and not is_expired(known, seen.today):
                return known
            memory = memory._replace(id=known.id, saved=known.saved)
        return _save(seen, memory, pinned_tokens)


def edit(
    seen: Look,
    id: int,
    pinned_tokens: int,
    *,
    text: str | None = None,
    pinned: bool | None = None,
    expires: str | None = None,
    hours: str | None = None,
) -> Memory:
    """None leaves a field as it is. "never" and "always" clear the expiry and the hours."""
    changes: dict[str, Any] = {} if pinned is None else {"pinned": pinned}
    changes |= {} if text is None else {"text": _wording(text)}
    changes |= {} if expires is None else {"expires": _last_day(seen, expires)}
    changes |= {} if hours is None else {"hours": _hours(hours)}
    with seen.db.write():
        before = memories.get(seen.db, id)
        after = _save(seen, before._replace(**changes), pinned_tokens)
    if after.text != before.text:
        erasure.erase_old_wording(seen.db, before.text)
    return after


def forget(db: Vault, id: int, backup_days: int) -> erasure.Erased:
    memory = memories.get(db, id)
    erasure.erase_memory(db, memory)
    return erasure.backups_since(db, memory.saved, backup_days)


def in_force(seen: Look, workspace: Path, pinned_tokens: int) -> list[Memory]:
    """The pinned memories that apply here and now. If the budget was lowered, the oldest."""
    clock, kept, left = seen.now.time(), [], pinned_tokens
    for memory in memories.pinned(seen.db, seen.today):
        here = not memory.workspace or workspace.is_relative_to(memory.workspace)
        if here and _is_within(clock, memory.hours) and _tokens(memory) <= left:
            kept.append(memory)
            left -= _tokens(memory)
    return kept


def is_expired(memory: Memory, day: date) -> bool:
    return bool(memory.expires and memory.expires < day)


def origin(memory: Memory, seen: Look) -> str:
    """Where it came from, in words."""
    where = f" in conversation {memory.conversation}" if memory.conversation else ""
    after = ", after outside content" if memory.outside else ""
    day = seen.calendar.day_of(memory.saved)
    return f"saved by the {memory.saved_by} on {day}{where}{after}"


def _save(seen: Look, memory: Memory, pinned_tokens: int) -> Memory:
    if memory.pinned:
        others = [m for m in memories.pinned(seen.db, seen.today) if m.id != memory.id]
        needed = _tokens(memory) + sum(_tokens(m) for m in others if _can_meet(m, memory))
        if needed > pinned_tokens:
            raise NoRoomToPin(
                f"Pinned memories would take {needed} tokens; pinned_tokens is {pinned_tokens}. "
                "Unpin one with `grind memory unpin ID`, or raise the setting."
            )
    return memories.save(seen.db, memory)


def _can_meet(one: Memory, other: Memory) -> bool:
    first, second = Path(one.workspace or "/"), Path(other.workspace or "/")
    return first.is_relative_to(second) or second.is_relative_to(first)


def _tokens(memory: Memory) -> int:
    return len(memory.text.encode()) // 4 + 2


def _wording(text: str) -> str:
    secrets.conceal_environment()
    wording = secrets.mask(one_line(valid_unicode(text)))
    if not 0 < len(wording) <= LONGEST_MEMORY:
        raise GrindError(f"A memory has 1 to {LONGEST_MEMORY:,} characters, not {len(wording):,}.")
    return wording


def _last_day(seen: Look, phrase: str | None) -> date | None:
    if not phrase or phrase.strip().lower() == "never":
        return None
    day = parse_when(phrase, seen.present).day
    if day < seen.today:
        raise GrindError(f"{day} has passed; today is {seen.today}. Give a later day, or never.")
    return day


def _hours(span: str | None) -> str | None:
    if not span or span.strip().lower() == "always":
        return None
    try:
        start, end = map(parse_time_of_day, span.replace("–", "-").replace(" to ", "-").split("-"))
    except ValueError:
        raise GrindError(f'"{span}" is not a span of hours. Write it like 22:00-06:00.') from None
    return f"{start:%H:%M}-{end:%H:%M}"


def _is_within(clock: time, hours: str | None) -> bool:
    if not hours:
        return True
    start, end = map(time.fromisoformat, hours.split("-"))
    return start <= clock < end if start < end else clock >= start or clock < end
