"""Random play, and everything about a game that a player can see."""

from grind_core.actions import (
    activities,
    adding,
    completing,
    dropping,
    editing,
    resting,
    rewards,
    timer,
    undoing,
)
from grind_core.actions.history import history
from grind_core.actions.looking_back import stats
from grind_core.actions.player import achievements, skills
from grind_core.actions.today import today
from grind_core.actions.turn import begin, look
from grind_core.actions.views import list_quests
from grind_core.errors import GrindError

REPEATS = ["daily", "daily", "2x a week", "every mon, thu", "every 3 days", "2 days after done"]
DAYS = [None, None, "yesterday", "3 days ago", "6 days ago..4 days ago"]


def random_action(turn, rng):
    pick = rng.choice
    ids = [view.id for view in list_quests(turn, status="all")] or ["none"]
    quest, title = pick(ids), f"Quest {rng.randrange(10**6)} #{pick(['a', 'a/b', 'c'])}"
    new, edit = adding.NewQuest, editing.QuestEdit
    actions = [
        lambda: adding.add_quest(turn, new(title, due=pick([None, "today", "friday 5pm"]))),
        lambda: adding.add_quest(
            turn, new(title, repeat=pick(REPEATS), target=pick([None, "20 min"]))
        ),
        lambda: adding.add_quest(
            turn, new(title, pick(["epic", "chain"]), steps=[new("x"), new("y")])
        ),
        lambda: adding.add_quest(turn, new(title, parent=quest)),
        *[lambda: completing.complete_quest(turn, quest, on=pick(DAYS), ended="now")] * 7,
        lambda: completing.complete_quest(turn, quest, amount="15", ended="now"),
        lambda: activities.log_activity(turn, title, duration="40m", on=pick(DAYS)),
        lambda: timer.start_timer(turn, quest, ended="now"),
        lambda: timer.stop_timer(turn, at="now", done=rng.random() < 0.5),
        lambda: editing.edit_quest(turn, quest, edit(repeat=pick([*REPEATS, "none"]))),
        lambda: editing.edit_quest(turn, quest, edit(title=title, difficulty="hard", skills=["d"])),
        lambda: editing.edit_quest(
            turn, quest, pick([edit(parent=pick(ids)), edit(after=[pick(ids)])])
        ),
        lambda: resting.skip_quest(turn, quest, on=pick(DAYS[:4])),
        lambda: resting.pause_quest(
            turn, pick([quest, None]), until="in 2 days", since=pick(DAYS[:4])
        ),
        lambda: resting.resume_quest(turn, pick([quest, None])),
        lambda: pick([dropping.abandon_quest, dropping.delete_quest])(turn, quest),
        lambda: rewards.define_reward(turn, pick(["Cake", "Film"]), rng.randint(1, 5)),
        lambda: pick([rewards.buy_reward, rewards.remove_reward])(turn, "cake"),
        lambda: undoing.undo(turn, pick([None, *(change.id for change in history(turn, limit=8))])),
    ]
    return pick(actions)()


def play_once(db, rng):
    """One random action. None if the game refused it."""
    try:
        with begin(db) as turn:
            return random_action(turn, rng)
    except GrindError:
        return None


def visible_state(db):
    with look(db) as seen:
        return {
            "quests": list_quests(seen, status="all"),
            "today": today(seen),
            "stats": stats(seen),
            "skills": skills(seen),
            "achievements": achievements(seen),
            "rewards": rewards.list_rewards(seen),
        }
