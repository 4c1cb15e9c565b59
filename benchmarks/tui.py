"""`grind chat` in a real terminal: `python benchmarks/tui.py [start|stream|enter|idle|pages]...`

Each run is a process in tmux, watched through tmux's control mode. The model is the scripted
server of the tests, on loopback, reached through the real SDK.
"""

import os
import select
import shlex
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import psutil
from measuring import GRIND, ROOT, SIZES, compile_sources, home_with, run_once, verdict

from grind_core.agent import archive
from grind_core.agent.conversation import Conversation
from grind_core.models.messages import Text, UserMessage
from grind_core.vault import open_vault

sys.path.insert(0, str(ROOT))
from tests.support.strict_api import Reply, StrictApi

FLOOR = [sys.executable, str(ROOT / "benchmarks/floors/textual_floor.py")]
ROUNDS = 5
PROSE = "Keep the **morning** for the hard thing, and leave `email` until after lunch. " * 3
CODE = "```python\ndef plan(day):\n    return sorted(day, key=urgency)\n```"
LONG_REPLY = "\n\n".join([PROSE, "- one thing\n- another", CODE] * 12)


class Terminal:
    def __init__(self, tmux):
        self.tmux, self.output = tmux, b""

    def tell(self, command):
        self.output = b""
        self.tmux.stdin.write(f"{command}\n".encode())
        return time.monotonic()

    def type(self, *keys):
        return self.tell(f"send-keys {shlex.join(keys)}")

    def wait_for(self, text):
        """The moment at which the program wrote it."""
        while text.encode() not in self.output:
            if not self._read(20):
                raise SystemExit(f"Never saw {text!r} after {self.output[-2000:]!r}")
        return time.monotonic()

    def rest(self, seconds):
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            self._read(left)

    def settle(self):
        """Until the program has stopped working."""
        for _ in range(30):
            before = self.cpu()
            self.rest(0.3)
            if self.cpu() - before < 0.02:
                return

    @property
    def process(self):
        ask = [*self.tmux.args[:3], "display", "-p", "#{pane_pid}"]
        self.pid = getattr(self, "pid", None) or int(subprocess.check_output(ask))
        return psutil.Process(self.pid)

    def cpu(self):
        return sum(self.process.cpu_times()[:2])

    def _read(self, seconds):
        if not select.select([self.tmux.stdout], [], [], seconds)[0]:
            return False
        self.output += (chunk := os.read(self.tmux.stdout.fileno(), 1 << 16))
        return bool(chunk)


class Bench:
    def __init__(self, folder, api):
        self.folder, self.api, self.runs = folder, api, 0

    def home(self, name, messages=0, *, compacted=True, years=False):
        """A long conversation is compacted, as use would have made it."""
        home = self.folder / name
        if not home.exists():
            if years:
                home_with(int(years), home)
            with open_vault(home / "vault.db") as db, db.write():
                held = Conversation(db, archive.create(db))
                for n in range(messages // 2, 0, -1):
                    if compacted and n == 10:
                        held.compact("They planned their days.", [], "Summarised.")
                    held.add(UserMessage(f"What about day {n}?"))
                    held.add_reply([Text(f"{PROSE}{'LATEST' * (n == 1)}")], "scripted")
        return home

    @contextmanager
    def running(self, command, home=""):
        self.runs += 1
        tmux = ["tmux", "-S", str(self.folder / f"socket{self.runs}")]
        environment = os.environ | {
            "GRIND_HOME": str(home),
            "GRIND_MODEL": "anthropic:claude-sonnet-5-6",
            "ANTHROPIC_BASE_URL": self.api.url,
            "ANTHROPIC_API_KEY": "scripted-key",
        }
        start = [*tmux, "-u", "-f", os.devnull, "-C", "new", "-x", "140", "-y", "40", "cat"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
        with subprocess.Popen(start, env=environment, cwd=self.folder, **pipes) as control:
            terminal = Terminal(control)
            terminal.wait_for("%session-changed")
            terminal.began = terminal.tell(f"respawn-pane -k {shlex.join(command)}")
            try:
                yield terminal
            finally:
                control.communicate(b"kill-server\n", timeout=10)  # it leaves only once read

    def chat(self, home, *flags):
        return self.running([*GRIND, "chat", *flags], home)


def show(name, figure, baseline="", ratio=None, target=None):
    print(f"{name:<52}{figure:>12}  {baseline}  {verdict(ratio, target) if target else ''}")


def ms(seconds):
    return f"{1000 * seconds:,.1f} ms"


def echoes(terminal, seconds):
    """How long each key takes to show, typing for that long."""
    delays, end = [], time.monotonic() + seconds
    while time.monotonic() < end:
        sent = terminal.type(key := chr(0x3B1 + len(delays) % 24))
        delays.append(terminal.wait_for(key) - sent)
        terminal.type("BSpace")
        terminal.rest(0.04)
    return delays


def start(bench):
    short, long = bench.home("ten", 10), bench.home("ten thousand", 10_000)
    years = bench.home("years", 10_000, years=True)
    floor, keys, resumed = [], {short: [], years: []}, {short: [], long: []}
    loading, loaded = [], []
    for _ in range(ROUNDS):
        with bench.running(FLOOR) as terminal:
            floor.append(terminal.wait_for("READY") - terminal.began)
        for home, times in keys.items():
            with bench.chat(home) as terminal:
                terminal.wait_for("ay something")
                terminal.type("§")
                times.append(terminal.wait_for("§") - terminal.began)
                if home == short:
                    loading += echoes(terminal, 1.5)
                    terminal.settle()
                    loaded += echoes(terminal, 0.5)
        for home, times in resumed.items():
            with bench.chat(home) as terminal:
                times.append(terminal.wait_for("LATEST") - terminal.began)
    base = median(floor)
    for name, home in (("a new vault", short), ("ten years", years)):
        took = median(keys[home])
        show(f"Start to the first key shown, {name}", ms(took), f"floor {ms(base)}", took / base, 2)
    for name, delays in (("while the SDK loads", loading), ("afterwards", loaded)):
        slow = sorted(delays)[int(0.95 * len(delays))]
        show(f"Key to screen {name}", ms(median(delays)), f"95% within {ms(slow)}")
    few, many = median(resumed[short]), median(resumed[long])
    show("Resuming 10,000 messages", ms(many), f"10 messages {ms(few)}", many / few, 1.5)


def stream(bench):
    def cost(terminal):
        ending = f"FINISHED{bench.runs}!"  # unlike any earlier reply's, which is still in view
        bench.api.script.append(Reply(f"{LONG_REPLY}\n\n{ending}", seconds_per_event=0.005))
        terminal.type("go on")
        terminal.settle()
        before = terminal.cpu()
        terminal.type("Enter")
        terminal.wait_for(ending)
        return terminal.cpu() - before

    costs = {"--new": [], "": []}
    for _ in range(3):
        for flag, spent in costs.items():
            with bench.chat(bench.home("streamed", 10_000), *filter(None, [flag])) as terminal:
                terminal.wait_for("ay something")
                spent.append(cost(terminal))
                terminal.settle()
            with open_vault(bench.home("streamed") / "vault.db") as db:
                if flag:
                    archive.delete(db, archive.latest(db).id, 1)
    empty, full = median(costs["--new"]), median(costs[""])
    name = f"CPU to stream {len(LONG_REPLY):,} characters, 10,000 messages"
    show(name, ms(full), f"empty {ms(empty)}", full / empty, 1.5)


def enter(bench):
    first, later = [], []
    home = bench.home("thousand", 1_000, compacted=False, years=True)
    for _ in range(ROUNDS):
        with bench.chat(home) as terminal:
            terminal.wait_for("ay something")
            for n in range(4):
                bench.api.script.append(Reply(answer := f"Answer{bench.runs}x{n}"))
                terminal.settle()
                terminal.type("next")
                terminal.settle()
                sent = terminal.type("Enter")
                terminal.wait_for(answer)
                assert len(bench.api.requests[-1].body["messages"]) > 1_000
                (later if n else first).append(bench.api.requests[-1].at - sent)
            terminal.settle()
    for name, delays in (("a chat's first", first), ("later ones", later)):
        took = median(delays)
        show(f"Enter to request, 1,000 messages: {name}", ms(took), "of 25 ms", took / 0.025, 1)


def idle(bench, seconds=15):
    with bench.chat(bench.home("years", 10_000, years=True)) as terminal:
        terminal.wait_for("ay something")
        for name in ("Idle, ten years", "Idle with the timer running"):
            terminal.settle()
            before = terminal.cpu()
            terminal.rest(seconds)
            share = 100 * (terminal.cpu() - before) / seconds
            show(name, f"{share:.2f}%", "of 1% of a core", share, 1)
            terminal.type("/add Bench", "Enter", "/start Bench", "Enter")
        show("Memory", f"{terminal.process.memory_info().rss / 2**20:.0f} MB")


def pages(bench):
    signs = {"F2": " to go", "F3": "abandoned", "F4": "Quests that train it", "F5": "XP by month"}
    for size, scale in SIZES.items():
        home = bench.folder / f"pages-{scale}"
        home_with(scale, home)
        for words in (["add", "Sketch daily #art"], ["done", "Sketch"]):
            run_once([*GRIND, *words], home)
        with bench.chat(home) as terminal:
            terminal.wait_for("ay something")
            times = {key: [] for key in signs}
            for _ in range(4):
                for key, sign in signs.items():
                    terminal.settle()
                    sent = terminal.type(key)
                    times[key].append(terminal.wait_for(sign) - sent)
            memory = terminal.process.memory_info().rss / 2**20
        names = ("Today", "Quests", "Skills", "Stats")
        for name, (first, *later) in zip(names, times.values(), strict=True):
            show(f"Opening {name}, {size}", ms(median(later)), f"first time {ms(first)}")
        show(f"Memory after all four, {size}", f"{memory:.0f} MB")


if __name__ == "__main__":
    compile_sources()
    parts = {part.__name__: part for part in (start, stream, enter, idle, pages)}
    with tempfile.TemporaryDirectory() as scratch, StrictApi() as server:
        bench = Bench(Path(scratch), server)
        for wanted in sys.argv[1:] or parts:
            parts[wanted](bench)
