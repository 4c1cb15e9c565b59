import pytest


class Player:
    """The command line, with the steps that most game tests take."""

    def __init__(self, grind, clock):
        self.run, self.clock = grind, clock

    def add(self, *args):
        return self.run("quest", "add", *args, "--json").json

    def show(self, quest):
        return self.run("quest", "show", quest, "--json").json

    def done(self, *args):
        return self.run("done", *args, "--json").json

    def done_on(self, quest, *days):
        """Live each day, and return what each paid."""
        paid = []
        for day in days:
            self.clock.set(f"{f'2027-01-{day:02}' if isinstance(day, int) else day} 12:00")
            paid.append(self.done(quest)["xp"])
        return paid

    def do(self, *args):
        ran = self.run(*args)
        assert ran.status == 0, ran.err
        return ran.out

    def refused(self, *args):
        """The message of a command that must fail and change nothing."""
        before = self.run("history", "--json").json
        ran = self.run(*args)
        assert (ran.status, ran.out) == (1, "")
        assert self.run("history", "--json").json == before
        return ran.err

    @property
    def status(self):
        return self.run("status", "--json").json

    @property
    def today(self):
        return [
            (item["title"], item["section"]) for item in self.run("today", "--json").json["items"]
        ]


@pytest.fixture
def player(grind, clock):
    return Player(grind, clock)
