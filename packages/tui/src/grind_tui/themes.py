"""Grind's own two themes. Textual's others work too."""

from textual.theme import Theme


def _theme(name: str, dark: bool, muted: str, line: str, **colours: str) -> Theme:
    tones = ("primary", "secondary", "accent", "success", "warning", "error")
    variables = {f"text-{tone}": colours[tone] for tone in tones} | {
        "text-muted": muted,
        "border": colours["primary"],
        "border-blurred": line,
        "footer-background": colours["background"],
        "footer-key-foreground": colours["primary"],
        "footer-description-foreground": muted,
        "input-selection-background": f"{colours['primary']} 30%",
        "screen-selection-background": f"{colours['primary']} 30%",
        "block-cursor-foreground": colours["foreground"],
        "block-cursor-background": colours["panel"],
        "block-cursor-text-style": "none",
    }
    return Theme(name, dark=dark, variables=variables, **colours)  # type: ignore[arg-type]


DARK = _theme(
    "grind-dark",
    dark=True,
    muted="#8f93a2",
    line="#363a48",
    primary="#ff9e57",
    secondary="#7cb7ff",
    accent="#c79bff",
    success="#7fd88f",
    warning="#f0c866",
    error="#ff7b86",
    foreground="#e4e4e9",
    background="#14151b",
    surface="#1e2029",
    panel="#2b2e3b",
)
LIGHT = _theme(
    "grind-light",
    dark=False,
    muted="#6c6862",
    line="#d3ccc0",
    primary="#bd4f08",
    secondary="#1f62b8",
    accent="#7b3fc9",
    success="#1d7a3a",
    warning="#8f6400",
    error="#c22b3b",
    foreground="#27252b",
    background="#fcfaf6",
    surface="#f2eee6",
    panel="#e6e0d4",
)
