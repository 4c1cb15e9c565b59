"""Quests: all of them, as a tree that can be filtered and edited."""

from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal

from grind_core.actions.dropping import abandon_quest, delete_quest
from grind_core.actions.resting import pause_quest, resume_quest
from grind_core.actions.turn import Look
from grind_core.actions.views import STATUSES, QuestView, list_quests, show_quest
from grind_core.display.lines import Line, table
from grind_core.display.quests import MARKS, as_tree, details
from grind_core.errors import GrindError
from grind_core.game.quests import QUEST_TYPES
from grind_tui.screens.dialogs.dialog import confirm
from grind_tui.screens.page import COMMON_KEYS
from grind_tui.screens.quest_page import QuestPage, ask_new_quest
from grind_tui.widgets.lines import Lines
from grind_tui.widgets.prompt.fields import LineField
from grind_tui.widgets.rows import Row

PAGE_SIZE = 80
# Each tab, and the status it asks the game for.
SCOPES = {"active": None, **{status: status for status in (*STATUSES[1:], "all")}}


class QuestsPage(QuestPage):
    NAME = "quests"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("slash", "filter", "filter"),
        Binding("f", "scope", "Show the next status", show=False),
        Binding("n", "step", "Add a step", show=False),
        Binding("p", "pause", "Pause, resume or reopen", show=False),
        Binding("x", "abandon", "Abandon", show=False),
        Binding("delete", "delete", "Delete", show=False),
        Binding("left,h", "fold(True)", "Fold the steps", show=False),
        Binding("right,l", "fold(False)", "Unfold the steps", show=False),
        Binding("down", "to_list", show=False, system=True),
        *COMMON_KEYS,
    ]
    CARD_KEYS = ("plus", "n", "D", "p", "x", "delete")

    def __init__(self) -> None:
        super().__init__()
        self.filter = LineField(hint="words, #skill, type:daily", id="filter")
        self._scope, self._limit = "active", PAGE_SIZE
        self._folded: set[str] = set()
        self._has_more = False

    def body(self) -> ComposeResult:
        with Horizontal(id="filters"):
            yield self.filter
            yield Lines(self._scope_tabs, id="scopes")
        yield from self.list_and_card()

    def show(self) -> None:
        try:
            with self.session.look() as seen:
                tree = as_tree(self._with_steps(seen, self._matching(seen)))
            nothing = "No quests match." if self.filter.value else "None. Press a to add a quest."
        except GrindError as refusal:
            tree, nothing = [], str(refusal)
        empty = [Row(None, [(f" {nothing}", "dim")])]
        self.rows.show(lambda width: self._rows(tree, width) or empty)
        self.show_card()

    def on_input_changed(self) -> None:
        self._from_the_top()

    def on_input_submitted(self) -> None:
        self.rows.focus()

    def on_option_list_option_selected(self) -> None:
        self.action_edit()

    def on_mount(self) -> None:
        self.watch(self.rows, "scroll_y", self._load_more, init=False)

    def action_filter(self) -> None:
        self.filter.focus()

    def action_to_list(self) -> None:
        self.rows.focus()

    async def action_back(self) -> None:
        if self.filter.value or self.filter.has_focus:
            self.filter.clear()
            self.rows.focus()
        else:
            await super().action_back()

    def action_scope(self, name: str = "") -> None:
        names = list(SCOPES)
        self._scope = name or names[(names.index(self._scope) + 1) % len(names)]
        self.query_one("#scopes").refresh()
        self._from_the_top()

    def action_fold(self, folded: bool) -> None:
        if not (found := self.chosen()):
            return
        quest, steps = found
        if not folded:
            self._folded.discard(quest.id)
        elif steps and quest.id not in self._folded:
            self._folded.add(quest.id)
        else:
            self.rows.go_to(quest.parent)
        self.show()

    def action_step(self) -> None:
        if found := self.chosen():
            self._folded.discard(found[0].id)
            ask_new_quest(self, parent=found[0])

    def action_pause(self) -> None:
        if found := self.chosen():
            action = pause_quest if found[0].status == "open" else resume_quest
            self.play(lambda turn: action(turn, found[0].id))

    def action_abandon(self) -> None:
        if id := self.rows.chosen:
            self.play(lambda turn: abandon_quest(turn, id))

    def action_delete(self) -> None:
        if found := self.chosen():
            quest, steps = found
            what = [(quest.title, "strong"), (" and its steps" if steps else "", "")]
            confirm(
                self.app,
                "Delete this quest?",
                [what, [("The XP it earned stays.", "dim")]],
                "Delete",
                lambda: self.play(lambda turn: delete_quest(turn, quest.id)),
            )

    def _from_the_top(self) -> None:
        self._limit = PAGE_SIZE
        self.rows.highlighted = None
        self.show()
        self.rows.action_first()

    def _load_more(self) -> None:
        if self._has_more and self.rows.scroll_y >= self.rows.max_scroll_y - 2:
            self._has_more, self._limit = False, self._limit + PAGE_SIZE
            self.call_later(self.show)

    def _matching(self, seen: Look) -> list[QuestView]:
        words, skill, kind = [], None, None
        for word in self.filter.value.split():
            if word.startswith("#"):
                skill = word[1:]
            elif word.lower().startswith("type:"):
                typed = word[5:].lower()
                kind = typed and next((t for t in QUEST_TYPES if t.startswith(typed)), typed)
            else:
                words.append(word)
        status, limit = SCOPES[self._scope], self._limit
        found = list_quests(
            seen, " ".join(words), type=kind, skill=skill, status=status, limit=limit + 1
        )
        self._has_more = len(found) > limit
        return found[:limit]

    def _with_steps(self, seen: Look, found: list[QuestView]) -> list[QuestView]:
        """A goal brings all its steps, even those that are done or do not match."""
        known = {quest.id for quest in found}
        for quest in found:
            if quest.steps_total and quest.id not in self._folded:
                steps = [step for step in show_quest(seen, quest.id)[1] if step.id not in known]
                known.update(step.id for step in steps)
                found += steps
        return found

    def _rows(self, tree: list[tuple[int, QuestView]], width: int) -> list[Row]:
        shown: list[tuple[Line, str, Line]] = []
        ids, folded_at, timer = [], None, self.app.status.timer
        for (depth, quest), (next_depth, _) in zip(tree, [*tree[1:], (0, None)], strict=False):
            if folded_at is not None and depth > folded_at:
                continue
            folded_at = depth if quest.id in self._folded else None
            fold = ("▾ " if folded_at is None else "▸ ") if quest.steps_total else ""
            mark = ("▶", "good") if timer and timer.quest == quest.id else MARKS[quest.status]
            lead: Line = [(" ", ""), mark, (" ", "")]  # type: ignore[list-item]
            twig = "  " * (depth - 1) + ("└─ " if next_depth < depth else "├─ ") if depth else ""
            title = twig + fold + quest.title
            shown.append((lead, title, details(quest, self.app.status.day)))
            ids.append(quest.id)
        rows = [Row(id, line) for id, line in zip(ids, table(shown, width), strict=True)]
        return rows + [Row(None, [("   more below…", "dim")])] * (self._has_more and bool(rows))

    def _scope_tabs(self, width: int) -> list[Text]:
        tabs = self.app.ink.text([])
        for name in SCOPES:
            here = name == self._scope
            tab = self.app.ink.text([(f" {name} ", "key" if here else "dim")])
            tab.stylize(self.app.ink["raised" if here else ""])
            tab.apply_meta({"@click": f"screen.scope('{name}')"})
            tabs.append_text(tab)
        return [tabs]
