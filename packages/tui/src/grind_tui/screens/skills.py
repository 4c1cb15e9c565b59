"""Skills: the tree, with how far each has come."""

from typing import ClassVar

from rich.cells import cell_len, set_cell_size
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll

from grind_core.actions.player import Skill, skills
from grind_core.actions.views import list_quests
from grind_core.display.lines import bar, clipped, dotted
from grind_core.display.player import level_line
from grind_core.display.quests import MARKS
from grind_core.game.days import duration_name
from grind_tui.ink import Spans, safe
from grind_tui.screens.page import COMMON_KEYS, GamePage
from grind_tui.screens.quest_page import ask_activity, ask_new_quest
from grind_tui.screens.quests import QuestsPage
from grind_tui.widgets.lines import Lines
from grind_tui.widgets.rows import Row, Rows

MOST_QUESTS = 15
_EMPTY = (
    " No skills yet. Tag a quest, and its XP grows that skill:",
    "",
    "   Run 5k every mon, thu #fitness/cardio",
)


class SkillsPage(GamePage):
    NAME = "skills"
    AUTO_FOCUS = "Rows"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("o", "quests", "its quests"),
        Binding("a", "add", "add quest"),
        Binding("l", "log", "log"),
        Binding("left", "fold(True)", "Fold", show=False),
        Binding("right", "fold(False)", "Unfold", show=False),
        *COMMON_KEYS,
    ]

    def __init__(self) -> None:
        super().__init__()
        self.rows, self.card = Rows(careful=True), Lines()
        self._skills: dict[str, Skill] = {}
        self._folded: set[str] = set()

    def body(self) -> ComposeResult:
        yield Lines(id="summary")
        with Horizontal(classes="split"):
            yield self.rows
            yield VerticalScroll(self.card, classes="side", can_focus=False)

    def show(self) -> None:
        with self.session.look() as seen:
            self._skills = {skill.path: skill for skill in skills(seen)}
        status = self.app.status
        level = level_line(status.progress, f"{status.gold:,} gold")
        self.query_one("#summary", Lines).show([level])
        self.rows.show(self._rows)
        self._show_card()

    def on_option_list_option_highlighted(self) -> None:
        self._show_card()

    async def on_option_list_option_selected(self) -> None:
        await self.action_quests()

    async def action_quests(self) -> None:
        if path := self.rows.chosen:
            await self.app.action_open("quests")
            if isinstance(page := self.app.page, QuestsPage):
                page.filter.value = f"#{path}"

    def action_add(self) -> None:
        ask_new_quest(self, [self.rows.chosen] if self.rows.chosen else [])

    def action_log(self) -> None:
        ask_activity(self, [self.rows.chosen] if self.rows.chosen else [])

    def action_fold(self, folded: bool) -> None:
        if not (path := self.rows.chosen):
            return
        if not folded:
            self._folded.discard(path)
        elif path in map(_parent, self._skills) and path not in self._folded:
            self._folded.add(path)
        else:
            self.rows.go_to(_parent(path))
        self.rows.show(self._rows)

    def _show_card(self) -> None:
        skill = self._skills.get(self.rows.chosen or "")
        self.query_one(".side").set_class(not skill, "-empty")
        if not skill:
            return
        with self.session.look() as seen:
            quests = list_quests(seen, skill=skill.path, limit=MOST_QUESTS)
        level = skill.progress
        time = duration_name(skill.seconds) if skill.seconds else ""
        listed: list[Spans] = [[MARKS[q.status], (f" {q.title}", "")] for q in quests]
        self.card.show(
            lambda width: [
                [(f"#{skill.path}", "strong")],
                dotted((f"Level {level.number}", ""), (f"{skill.xp:,} XP", ""), (time, "")),
                bar(level.earned, level.span, width),
                [(f"{level.span - level.earned:,} XP to level {level.number + 1}", "dim")],
                [],
                [("Quests that train it", "strong")],
                *(listed or [[("None are open. Press a to add one.", "dim")]]),
            ]
        )

    def _rows(self, width: int) -> list[Row]:
        hidden = tuple(f"{path}/" for path in self._folded)
        shown = [skill for path, skill in self._skills.items() if not path.startswith(hidden)]
        if not shown:
            return [Row(None, [(line, "" if "#" in line else "dim")]) for line in _EMPTY]
        last_of = {_parent(path): path for path in self._skills}
        names = [(self._branch(s.path, last_of), safe(s.path.rpartition("/")[2])) for s in shown]
        column = min(max(cell_len(branch + name) for branch, name in names) + 2, width * 2 // 5)
        length = min(max(width - column - 30, 6), 40)

        def row(skill: Skill, branch: str, name: str) -> Row:
            room, is_root = max(column - len(branch), 2), "/" not in skill.path
            spans = [
                (branch, "dim"),
                (set_cell_size(clipped(name, room - 1), room), "strong" if is_root else ""),
                (f"Lv {skill.level:<3}", "strong" if is_root else ""),
                *bar(skill.progress.earned, skill.progress.span, length, "xp"),
                (f" {skill.xp:>8,} XP", "dim"),
                (f" {duration_name(skill.seconds):>9}" if skill.seconds else "", "dim"),
            ]
            return Row(skill.path, spans)

        return [row(skill, *name) for skill, name in zip(shown, names, strict=True)]

    def _branch(self, path: str, last_of: dict[str, str]) -> str:
        parent = _parent(path)
        if not parent:
            return " ▸ " if path in self._folded else " ▾ " if path in last_of else "   "
        twig = ("└" if last_of[parent] == path else "├") + ("▸" if path in self._folded else "─")
        trunk = ""
        while above := _parent(parent):
            trunk, parent = ("   " if last_of[above] == parent else "│  ") + trunk, above
        return f"   {trunk}{twig} "


def _parent(path: str) -> str:
    return path.rpartition("/")[0]
