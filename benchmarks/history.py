"""A seeded vault with ten years of play: `python benchmarks/history.py HOME [SEED SCALE DAYS]`.

At scale 1 it holds 50 habits, 10,000 quests and about 100,000 facts, and ends yesterday.
"""

import random
import sys
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path

from grind_core.actions.activities import record_log
from grind_core.actions.adding import create, new_ids
from grind_core.actions.paying import pay_habit, pay_once
from grind_core.actions.turn import begin
from grind_core.game import facts
from grind_core.game.days import DAY, Calendar, days_from
from grind_core.game.habits import Habit
from grind_core.game.phrases.repeat import parse_repeat
from grind_core.game.quests import Era, Quest
from grind_core.vault import open_vault

DAYS = 3652
SCHEDULES = ["daily"] * 5 + ["3x a week", "every mon, wed, fri", "every weekday"]
SCHEDULES += ["monthly on the 31st", "5 days after done"]
SKILLS = ["fitness/cardio", "fitness/strength", "mind/reading", "work/code", "home", "music/piano"]
VERBS = ["Call", "Write", "Fix", "Plan", "Buy", "Clean", "Review", "Send", "Book", "Sort", "Paint"]
THINGS = ["report", "garden", "taxes", "bike", "slides", "budget", "trip", "shelf", "letter"]
HABITS = [
    "Stretch",
    "Read",
    "Walk",
    "Journal",
    "Meditate",
    "Swim",
    "Sketch",
    "Cook",
    "Tidy",
    "Sing",
]


class Life:
    """One turn serves the whole history, moved on by hand, so that it settles only once."""

    def __init__(self, turn, seed, scale):
        self.turn, self.random, self.scale = turn, random.Random(seed), scale
        self.habits = []

    def at(self, day):
        moment = datetime.combine(day, time(self.random.randint(6, 22)), UTC)
        self.turn.now, self.turn.today = moment, day
        self.turn.present = self.turn.present._replace(now=moment)
        self.turn.batch = self.random.randbytes(10).hex()
        return self.turn

    def quest(self, title, day, **fields):
        id, _ = new_ids(self.turn, self.random.randbytes(16))
        skills = (self.random.choice(SKILLS),)
        difficulty = self.random.choice(["easy", "medium", "medium", "hard"])
        quest = Quest(id, id[:6], title, day, difficulty=difficulty, skills=skills, **fields)
        return create(self.at(day), quest)

    def begin_habits(self, day):
        for number in range(50 * self.scale):
            schedule = parse_repeat(SCHEDULES[number % 10], self.at(day).present)
            title = f"{self.random.choice(HABITS)} habit{number:03}"
            quest = self.quest(title, day, type=schedule.quest_type, eras=(Era(day, schedule),))
            self.habits.append((Habit(quest, [], 0), self.random.uniform(0.3, 0.95), number % 10))

    def live(self, day, last):
        for habit, diligence, kind in self.habits:
            if self.random.random() < diligence and self.is_on(kind, day) and habit.is_open_on(day):
                pay_habit(self.at(day), habit, day)
        for _ in range(int(10_000 * self.scale / DAYS + self.random.random())):
            self.errand(day, (last - day).days)
        if self.random.random() < 0.3:
            record_log(self.at(day), "Unplanned walk", 1800, ["fitness/cardio"], day)

    def is_on(self, kind, day):
        weekdays = {5: (1, 3, 5), 6: (0, 2, 4), 7: (0, 1, 2, 3, 4)}.get(kind, range(7))
        rare = {8: day.day == 28, 9: day.toordinal() % 5 == 0}.get(kind, True)
        return day.weekday() in weekdays and rare

    def errand(self, day, days_left):
        pick = self.random.choice
        due = day + DAY * self.random.randint(0, 20) if self.random.random() < 0.4 else None
        title = f"{pick(VERBS)} {pick(THINGS)} {self.random.randint(1, 99_999)}"
        quest = self.quest(title, day, due=due)
        if self.random.random() < 0.2:
            spent = {"seconds": self.random.randint(60, 7200), "skills": quest.skills}
            self.at(day).record(facts.TIME_SPENT, quest.id, spent | {"imported": True})
        if self.random.random() < (0.95 if days_left > 30 else 0.5):
            pay_once(self.at(day), quest, day)


def make_history(home, seed=1, scale=1, length=DAYS):
    today = date.today()
    days = days_from(today - timedelta(length), today - DAY)
    with open_vault(Path(home) / "vault.db") as db:
        with begin(db, Calendar(UTC)) as turn, turn.in_bulk():
            life = Life(turn, seed, scale)
            life.begin_habits(days[0])
            for day in days:
                life.live(day, days[-1])
        return turn.recorded


if __name__ == "__main__":
    print(f"{make_history(sys.argv[1], *map(int, sys.argv[2:])):,} facts")
