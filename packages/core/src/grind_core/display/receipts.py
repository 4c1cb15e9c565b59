"""What an action did, in a few lines."""

from grind_core.actions.receipts import Paid, Receipt
from grind_core.display.lines import Line, dotted
from grind_core.display.player import level_line
from grind_core.display.quests import list_lines, shield_note, streak_span, understood
from grind_core.game.days import day_name, relative_day
from grind_core.text import counted

MOST_AWARDS = 10
_INDENT: Line = [("  ", "")]
_SYMBOLS = {"added": "+", "started": "▶", "progressed": "→"}


def receipt_lines(receipt: Receipt, width: int | None = None, *, brief: bool = False) -> list[Line]:
    """With `brief`, for a model, the bar is left out."""
    quest, lines = receipt.quest, list[Line]()
    if receipt.action not in ("completed", "logged"):
        lost = f"  {receipt.xp:,} XP" if receipt.xp < 0 else ""
        symbol = _SYMBOLS.get(receipt.action, "✓")
        lines.append([(f"{symbol} ", "good"), (receipt.summary, "strong"), (lost, "dim")])
    lines += [_award_line(receipt, paid) for paid in receipt.awards[-MOST_AWARDS:]]
    if earlier := receipt.awards[:-MOST_AWARDS]:
        total = sum(paid.xp for paid in earlier)
        lines.append([(f"  and {counted(len(earlier), 'earlier day')}, +{total:,} XP", "dim")])
    if quest and receipt.action in ("added", "edited"):
        lines.append(_INDENT + understood(quest, receipt.day))
    lines += [
        _INDENT + line for line in list_lines(receipt.steps, receipt.day, width and width - 2)
    ]
    lines += [[*_INDENT, (note, "dim")] for note in receipt.notes[:MOST_AWARDS]]
    if receipt.awards:
        lines += [_INDENT + line for line in _gains(receipt, width, brief) if line]
    return lines + [
        [("  ◆ ", "xp"), (f"Achievement · {name}", "xp")] for name in receipt.achievements
    ]


def _award_line(receipt: Receipt, paid: Paid) -> Line:
    title = receipt.summary if receipt.action == "logged" else paid.title
    day = "" if paid.day == receipt.day else f" ({relative_day(paid.day, receipt.day)})"
    day += f" for {day_name(paid.meets, receipt.day)}" if paid.meets else ""
    gain = f"  +{paid.xp:,} XP" if paid.xp else ""
    factors = "" if paid.factors == str(paid.xp) else f"  {paid.factors}"
    return [("✓ ", "good"), (title, "strong"), (day, ""), (gain, "xp"), (factors, "dim")]


def _gains(receipt: Receipt, width: int | None, brief: bool) -> list[Line]:
    quest, level, lines = receipt.quest, receipt.progress, []
    if quest and quest.repeat:
        tier = next((paid.tier for paid in reversed(receipt.awards) if paid.tier), "")
        lines.append(
            dotted(
                streak_span(quest.streak, quest.streak_unit),
                (tier and f"{tier} reached!", "fire"),
                (quest.week, ""),
                (shield_note(quest, receipt.day), "warn"),
                (counted(quest.shields, "shield") if quest.shields else "", "dim"),
            )
        )
    if not brief:
        lines.append(level_line(level, f"+{receipt.gold:,} gold" * (receipt.gold > 0), width))
    if receipt.level_up:
        lines.append([(f"★ Level up! You are level {level.number}, {level.title}.", "xp")])
    return lines
