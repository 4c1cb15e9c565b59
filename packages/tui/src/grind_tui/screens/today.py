"""Today: what is due, to tick off."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from grind_core.actions.agenda import events_on
from grind_core.actions.today import Item, Today, today
from grind_core.display.agenda import event_lines
from grind_core.display.lines import Line, dotted, table
from grind_core.display.today import HEADINGS, item_details
from grind_tui.screens.page import COMMON_KEYS
from grind_tui.screens.quest_page import QuestPage, ask_activity
from grind_tui.widgets.lines import Lines
from grind_tui.widgets.rows import Row

SHOWN = {"overdue": 30, "today": 60, "anytime": 10, "soon": 10}
MOST_DONE = 30


class TodayPage(QuestPage):
    NAME = "today"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("l", "log", "log"), *COMMON_KEYS]

    def body(self) -> ComposeResult:
        yield Lines(id="summary")
        yield from self.list_and_card()

    def show(self) -> None:
        with self.session.look() as seen:
            plan = today(seen, SHOWN)
            events = event_lines(events_on(seen, seen.today), seen)
        self.query_one("#summary", Lines).show([_summary(plan)])
        self.rows.show(lambda width: _calendar(events) + _rows(plan, width))
        self.show_card()

    def on_option_list_option_selected(self) -> None:
        self.action_done()

    def action_log(self) -> None:
        ask_activity(self)


def _summary(plan: Today) -> Line:
    status, left = plan.status, plan.size_of("today") + plan.size_of("overdue")
    return dotted(
        (f"{status.day:%A} {status.day.day} {status.day:%B}", "strong"),
        (f"{left:,} to go", "") if left else ("All clear" * bool(plan.done), "good"),
        (f"+{status.xp_today:,} XP" * bool(status.xp_today), "xp"),
        (f"{plan.paused} paused" * bool(plan.paused), "dim"),
    )


def _calendar(events: list[Line]) -> list[Row]:
    lines: list[Line] = [[(" Calendar", "strong")], *events, []] if events else []
    return [Row(None, line) for line in lines]


def _rows(plan: Today, width: int) -> list[Row]:
    timer, day = plan.status.timer, plan.status.day

    def mark(item: Item) -> Line:
        return [(" ▶ ", "good") if timer and timer.quest == item.id else (" ○ ", "dim")]

    lines = table([(mark(item), item.title, item_details(item, day)) for item in plan.items], width)
    rows: list[Row] = []
    for section, heading in HEADINGS.items():
        pairs = zip(plan.items, lines, strict=True)
        if listed := [Row(item.id, line) for item, line in pairs if item.section == section]:
            count = (f"  {plan.size_of(section):,}", "dim")
            rows += [Row(None, []), Row(None, [(" ", ""), heading, count]), *listed]
        if more := plan.more.get(section):
            rows.append(Row(None, [(f"   and {more:,} more, under Quests", "dim")]))
    if not rows:
        hint = [
            (" Nothing is due. Press ", "dim"),
            ("a", "key"),
            (" to add a quest, such as", "dim"),
        ]
        examples = ("Read daily #mind", "Call the dentist tomorrow 3pm", "Gym 3 times a week !hard")
        rows = [Row(None, line) for line in ([], hint, [], *([(f"   {e}", "")] for e in examples))]
    if plan.done:
        rows += [Row(None, []), Row(None, [(" Done", "good"), (f"  {len(plan.done):,}", "dim")])]
        rows += [Row(None, [(" ✓ ", "good"), (title, "dim")]) for title in plan.done[-MOST_DONE:]]
    return rows[1:]
