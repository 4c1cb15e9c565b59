"""What an empty conversation shows."""

from grind_tui.ink import Spans

_LOGO = ("█▀▀ █▀█ █ █▄ █ █▀▄", "█▄█ █▀▄ █ █ ▀█ █▄▀")
_WITH_MODEL = (
    ("I want to read every day", "make a habit"),
    ("I ran 5k this morning", "earn XP for it"),
    ("Plan my day", "see what matters most"),
)
_OFFLINE = (
    ("add Read daily #mind", "make a habit"),
    ("done read", "earn XP and start a streak"),
    ("what's due", "see your day"),
)


def welcome_lines(name: str, is_offline: bool) -> list[Spans]:
    beside = (
        [("Your life, as quests.", "strong")],
        [(f"{name} keeps the score.", "dim")],
    )
    tries = [*(_OFFLINE if is_offline else _WITH_MODEL), ("/help", "every command and key")]
    lines: list[Spans] = [
        *([(f"{art}   ", "fire"), *words] for art, words in zip(_LOGO, beside, strict=True)),
        [],
        [("Try", "strong")],
        *([(f"  {words:<27}", "cool"), (effect, "dim")] for words, effect in tries),
    ]
    if is_offline:
        lines += [
            [],
            [(f"No model is connected, so {name} follows only plain commands.", "dim")],
            [("To talk freely, run ", "dim"), ("grind setup", "cool"), (" in a shell.", "dim")],
        ]
    return lines
