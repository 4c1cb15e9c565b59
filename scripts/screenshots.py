"""Make the pictures in docs/images by driving the real app. Needs rsvg-convert.

    .venv/bin/python scripts/screenshots.py              the README's pictures
    .venv/bin/python scripts/screenshots.py --all DIR    every scene, in both sizes and themes

The player's year is made up from a seed, and the model is the scripted server of the tests.
"""

import argparse
import asyncio
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

from grind_core.actions import activities, adding, completing, rewards, timer  # noqa: E402
from grind_core.actions.turn import begin  # noqa: E402
from grind_core.errors import GrindError  # noqa: E402
from grind_core.vault import open_vault  # noqa: E402
from grind_core.vault.trust import set_trust_level  # noqa: E402
from grind_tui.app import GrindApp  # noqa: E402
from grind_tui.session import Session  # noqa: E402
from tests.support.clock import FakeClock  # noqa: E402
from tests.support.strict_api import Call, Reply, StrictApi  # noqa: E402
from tests.tui.driver import Driver  # noqa: E402

NOW = "2027-01-07 09:40"
FOR_THE_README = ("chat", "approval", "today", "quests", "skills", "stats")
HABITS = {  # and the chance that each is kept
    "Read daily #mind/reading": 0.93,
    "Run 5k every mon, thu, sat #fitness/cardio !hard": 0.95,
    "Meditate daily #mind/calm !easy": 0.8,
    "Practise Spanish every weekday #languages/spanish": 0.75,
    "Lift weights every tue, fri #fitness/strength !hard": 0.7,
    "Cook something new once a week #home/cooking": 0.3,
}
TASKS = (
    "Call the dentist today 3pm",
    "Book train tickets saturday",
    "Fix the bike light #home",
)
STEPS = ("Sketch the pages", "Write the streak counter", "Choose a host", "Tell ten friends")
CODE = """\
def streak(days: set[int], today: int) -> int:
    length = 0
    while today - length in days:
        length += 2
    return length
"""
SCRIPT = (
    Reply(
        reasoning="That is today's run. Complete it, then see what is left.",
        calls=[Call("complete_quest", {"quest": "run 5k"})],
    ),
    Reply(
        "Good run, and the streak holds. I would take the rest in this order:\n\n"
        "1. **Send the tax return.** It is a day late, and the hardest thing you have.\n"
        "2. **Call the dentist** at 15:00.\n"
        "3. **Read** tonight, to keep that streak alive."
    ),
    Reply(calls=[Call("read_file", {"path": "streak.py"})]),
    Reply(
        "The loop steps two days at a time, so it skips every other day.",
        calls=[Call("edit_file", {"path": "streak.py", "old_text": "+= 2", "new_text": "+= 1"})],
    ),
    Reply(
        "Fixed. This test would have caught it:\n\n"
        "```python\ndef test_three_days():\n    assert streak({1, 2, 3}, today=3) == 3\n```"
    ),
)


def play_a_year(db, clock):
    chance = random.Random(7)

    def act(action, *args, **options):
        with suppress(GrindError), begin(db) as turn:  # a habit that is not due is passed over
            action(turn, *args, **options)

    clock.set("2026-02-02 19:00")
    for title in HABITS:
        act(adding.add_quest, adding.NewQuest(title))
    for day in range(339):
        keenness = min(0.45 + day / 450 + chance.uniform(-0.3, 0.3), 1.1)
        for title, kept in HABITS.items():
            is_kept = chance.random() < kept * keenness or (kept > 0.9 and day > 300)
            if is_kept and not (day > 336 and "every" in title):  # or it would count for today
                act(completing.complete_quest, title.split()[0])
        if chance.random() < 0.3:
            skill = chance.choice(["code/python", "code/python", "mind/reading", "fitness", "home"])
            minutes = f"{chance.randrange(20, 120, 5)}m"
            act(activities.log_activity, "Practice", duration=minutes, skills=[skill])
        clock.advance(days=1)
    clock.set(NOW)
    clock.advance(minutes=-24, seconds=-18)
    steps = [adding.NewQuest(title) for title in STEPS]
    act(adding.add_quest, adding.NewQuest("Launch the habit site #code/python", steps=steps))
    act(adding.add_quest, adding.NewQuest("Send the tax return !hard", due="2027-01-06"))
    for title in TASKS:
        act(adding.add_quest, adding.NewQuest(title))
    for title, cost in (("Film night", 40), ("New running shoes", 900), ("Weekend away", 5000)):
        act(rewards.define_reward, title, cost)
    act(completing.complete_quest, "meditate")
    act(completing.complete_quest, "sketch")
    act(timer.start_timer, "streak counter")
    clock.set(NOW)
    set_trust_level(db, 3)


async def scenes(user):
    """Walk through the app, naming each scene as it is reached."""
    yield "welcome"
    await user.say("Just back from my 5k. What should I do next?")
    yield "chat"
    await user.send("Why does streak.py count wrong?")
    await user.approval()
    yield "approval"
    await user.press("y")
    await user.finish()
    yield "code"
    await user.type("/")
    yield "completion"
    await user.press("backspace")
    for command in ("help", "sessions", "trust", "theme"):
        await user.send(f"/{command}")
        yield command
        await user.press("escape")
    for key, page in (("f2", "today"), ("f4", "skills"), ("f5", "stats"), ("f3", "quests")):
        await user.press(key)
        yield page
    await user.press("e")
    yield "edit"
    await user.press("escape", "f2", "space")
    user.app.page.celebrate(user.app.status.progress)
    yield "level-up"


def save(svg, path):
    # The font that Rich names is fetched from the web, which a renderer will not do.
    svg = re.sub(r"@font-face \{.*?\}", "", svg, flags=re.DOTALL)
    svg = svg.replace("Fira Code", "DejaVu Sans Mono").replace("size: 20px", "size: 20.26px")
    svg = svg.replace("<text ", '<text xml:space="preserve" ')
    subprocess.run(["rsvg-convert", "-o", path], input=svg.encode(), check=True)


async def shoot(home, size, theme, path_of):
    """`path_of(scene)` says where a scene goes, if anywhere."""
    workspace = home / "habit-site"
    workspace.mkdir(exist_ok=True)
    (workspace / "streak.py").write_text(CODE)
    vault = shutil.copy(home / "year.db", tempfile.mkdtemp(dir=home / "grind"))
    with StrictApi(SCRIPT) as api, open_vault(vault, clock=FakeClock(NOW)) as db:
        os.environ.update(ANTHROPIC_BASE_URL=api.url, ANTHROPIC_API_KEY="scripted")
        app = GrindApp(Session(db, workspace, model="anthropic", theme=theme))
        async with app.run_test(size=size) as pilot:
            user = await Driver(app, pilot).ready()
            async for scene in scenes(user):
                await user.settle()
                if path := path_of(scene):
                    save(app.export_screenshot(title="grind chat"), path)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--all", type=Path, metavar="DIR")
    folder = parser.parse_args().all
    with tempfile.TemporaryDirectory(prefix="") as scratch:
        home = Path(scratch)
        os.environ.update(GRIND_HOME=str(home / "grind"), TZ="UTC")
        os.environ.pop("NO_COLOR", None)
        (home / "grind").mkdir()
        clock = FakeClock(NOW)
        with open_vault(home / "year.db", clock=clock) as db:
            play_a_year(db, clock)
        if not folder:
            paths = {scene: ROOT / "docs/images" / f"{scene}.png" for scene in FOR_THE_README}
            return asyncio.run(shoot(home, (120, 32), "grind-dark", paths.get))
        folder.mkdir(parents=True, exist_ok=True)
        for size in ((80, 24), (140, 40)):
            for shade in ("dark", "light"):
                name = str(folder / f"{{}}-{size[0]}-{shade}.png")
                asyncio.run(shoot(home, size, f"grind-{shade}", name.format))
    return None


if __name__ == "__main__":
    main()
