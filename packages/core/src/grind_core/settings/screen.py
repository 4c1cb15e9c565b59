"""How the full-screen app looks."""

from grind_core.settings.section import Section


class ScreenSettings(Section):
    theme: str = "grind-dark"
    side_panel: bool = True
