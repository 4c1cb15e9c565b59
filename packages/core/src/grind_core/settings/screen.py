"""How the full-screen app looks."""

from grind_core.settings.section import Section


class ScreenSettings(Section):
    pass
