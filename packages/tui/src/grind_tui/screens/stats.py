"""Stats: the year, achievements and rewards."""

from collections.abc import Callable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, Vertical, VerticalScroll

from grind_core.actions.looking_back import stats
from grind_core.actions.player import achievements
from grind_core.actions.receipts import Receipt
from grind_core.actions.rewards import (
    Reward,
    buy_reward,
    define_reward,
    list_rewards,
    remove_reward,
)
from grind_core.actions.turn import Turn
from grind_core.display.lines import Line, dotted
from grind_core.display.player import achievement_lines
from grind_core.display.stats import MOST_SKILLS, chart, finding_lines
from grind_core.errors import GrindError
from grind_core.game.days import duration_name
from grind_core.text import counted
from grind_tui.screens.dialogs.form import Field
from grind_tui.screens.page import COMMON_KEYS, GamePage
from grind_tui.widgets.game.charts import month_columns, year_of_squares
from grind_tui.widgets.lines import Lines
from grind_tui.widgets.rows import Row, Rows


class StatsPage(GamePage):
    NAME = "stats"
    AUTO_FOCUS = "#cards"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("r", "rewards", "rewards"),
        Binding("b", "buy", "buy"),
        Binding("a", "add", "add reward"),
        Binding("x,delete", "remove", "remove", key_display="x"),
        *COMMON_KEYS,
    ]

    def __init__(self) -> None:
        super().__init__()
        self.rewards = Rows(careful=True, id="rewards")
        self._is_new = True

    def body(self) -> ComposeResult:
        yield Lines(id="summary")
        with VerticalScroll(id="cards"):
            yield Lines(id="year", title="Your year", classes="card")
            with Container(classes="columns"):
                with Vertical():
                    yield Lines(id="months", title="XP by month", classes="card")
                    yield Lines(id="time", title="Time by skill", classes="card")
                    yield Lines(id="patterns", title="Patterns", classes="card", wrap=True)
                with Vertical():
                    yield self.rewards.add_class("card")
                    yield Lines(id="achievements", classes="card")

    def show(self) -> None:
        if self._is_new:  # a very full year takes a second, so the page appears first
            self._is_new = False
            self.query_one("#summary", Lines).show(_hint("Adding up your year…"))
            self.call_after_refresh(self.redraw)
            return
        with self.session.look() as seen:
            year, feats, rewards = stats(seen), achievements(seen), list_rewards(seen)
        status, time = year.status, dict(list(year.seconds_by_skill.items())[:MOST_SKILLS])
        totals = dotted(
            (f"Level {status.level} {status.progress.title}", "strong"),
            (f"{status.xp:,} XP", "xp"),
            (counted(year.completions, "completion"), ""),
            (counted(len(year.done_by_day), "active day"), ""),
        )
        no_time = _hint("Time a quest, and its hours add up here.")
        no_patterns = _hint("Patterns show after a few weeks of play.")
        card = {lines.id: lines for lines in self.query(Lines)}
        card["summary"].show([totals])
        card["year"].show(lambda width: year_of_squares(year, width, not self.app.no_color))
        card["months"].show(lambda width: month_columns(year.xp_by_month, width))
        card["time"].show(lambda width: _flush(chart(time, duration_name, width + 2)) or no_time)
        card["patterns"].show(
            [[("· ", "dim"), *line] for line in _flush(finding_lines(year.findings))] or no_patterns
        )
        card["achievements"].show(lambda width: achievement_lines(feats, width)[1:])
        card["achievements"].border_title = f"Achievements · {achievement_lines(feats)[0][0][0]}"
        self.rewards.border_title = f"Rewards · {status.gold:,} gold"
        self.rewards.show(
            [_reward_row(reward, status.gold) for reward in rewards]
            or [Row(None, _hint("Press a to name a treat that your gold can buy.")[0])]
        )

    def on_option_list_option_selected(self) -> None:
        self.action_buy()

    def action_rewards(self) -> None:
        (self.query_one("#cards") if self.rewards.has_focus else self.rewards).focus()

    def action_buy(self) -> None:
        self._to_the_chosen(buy_reward)

    def action_remove(self) -> None:
        self._to_the_chosen(remove_reward)

    def _to_the_chosen(self, action: Callable[[Turn, str], Receipt]) -> None:
        """A reward must be in view, under the cursor, so the first key only goes there."""
        if not self.rewards.has_focus:
            self.rewards.focus()
        elif id := self.rewards.chosen:
            self.play(lambda turn: action(turn, id))

    def action_add(self) -> None:
        def define(turn: Turn, title: str, cost: str) -> Receipt:
            if not (digits := cost.replace(",", "")).isdecimal():
                raise GrindError("Give its cost as a whole number of gold, such as 40.")
            return define_reward(turn, title, int(digits))

        self.rewards.focus()
        self.ask(
            "New reward", [Field("Treat", hint="Film night"), Field("Gold", hint="40")], define
        )


def _hint(text: str) -> list[Line]:
    return [[(text, "dim")]]


def _flush(lines: list[Line]) -> list[Line]:
    """Without the indent that they have under a heading."""
    return [line[1:] for line in lines]


def _reward_row(reward: Reward, gold: int) -> Row:
    tone = "warn" if reward.cost <= gold else "dim"
    return Row(reward.id, [("◇ ", tone), (reward.title, "")], [(f"{reward.cost:,} gold", tone)])
