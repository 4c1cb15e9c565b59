"""Beside the conversation: the level, the timer and what today asks."""

from rich.text import Text
from textual import events

from grind_core.actions.today import Item, Today
from grind_core.actions.turn import Look
from grind_core.display.lines import Span, bar, cells
from grind_core.display.quests import streak_span
from grind_core.display.today import HEADINGS, item_details
from grind_tui.ink import Spans
from grind_tui.widgets.lines import Lines

MOST_DONE = 5


class SidePanel(Lines):
    def __init__(self) -> None:
        super().__init__(self._draw, classes="side")
        self.plan: Today | None = None
        self._delegated: list[tuple[str, Span]] = []

    def look_at_delegated(self, seen: Look) -> None:
        from grind_tui.delegating import at_work, standing

        self._delegated = [(state.title, standing(state)) for state in at_work(seen)]

    async def on_click(self, event: events.Click) -> None:
        from grind_tui.screens.today import TodayPage

        await self.app.action_open("today")
        if isinstance(page := self.app.page, TodayPage):
            page.call_after_refresh(page.rows.go_to, event.style.meta.get("quest"))

    def _draw(self, width: int) -> list[Spans | Text]:
        if not (plan := self.plan):
            return []
        status, line = self.app.status, self.app.ink.line
        level, gold = status.progress, [(f"{status.gold:,} gold", "warn")]
        gain = [(f"+{status.xp_today:,} today", "xp")] if status.xp_today else []
        lines: list[Spans | Text] = [
            line([(f"Level {level.number} ", "strong"), (level.title, "dim")], width, gold),
            bar(level.earned, level.span, width),
            line([(f"{level.earned:,}/{level.span:,} XP", "dim")], width, gain),
        ]
        if timer := status.timer:
            since = [(f"  since {timer.started:%H:%M}", "dim")]
            lines += [[], [("▶ ", "good"), (timer.title, "strong")], since]
        if self._delegated:
            lines += [[], [("Delegated", "strong")]]
            lines += [line([(title, "")], width, [how_far]) for title, how_far in self._delegated]
        for section, heading in HEADINGS.items():
            if items := [item for item in plan.items if item.section == section]:
                lines += [[], line([heading], width, [(f"{plan.size_of(section):,}", "dim")])]
                lines += [self._item(item, width) for item in items]
        if not plan.items:
            lines += [[], [("All clear for today." if plan.done else "Nothing is due.", "dim")]]
        if plan.done:
            lines += [[], line([("Done", "good")], width, [(f"{len(plan.done):,}", "dim")])]
            lines += [[("✓ ", "good"), (title, "dim")] for title in plan.done[-MOST_DONE:]]
        room = self.content_size.height
        return (
            lines if len(lines) <= room else [*lines[: room - 1], [("… more under Today", "dim")]]
        )

    def _item(self, item: Item, width: int) -> Text:
        """With the one detail that matters most, if the title leaves room for it."""
        detail = item_details(item, self.app.status.day)[:1]
        streak = streak_span(item.streak, item.streak_unit)[0]
        if not detail or item.goal or (streak and detail[0][0].startswith(streak)):
            detail = [(f"{item.streak:,}×", "fire")] if item.streak else []
        elif cells(item.title) + len(detail[0][0]) + 3 > width and len(detail[0][0]) > 5:
            detail = []
        line = self.app.ink.line([("○ ", "dim"), (item.title, "")], width, detail)
        line.apply_meta({"quest": item.id})
        return line
