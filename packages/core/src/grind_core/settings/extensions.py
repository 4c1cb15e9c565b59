"""What the user added."""

from grind_core.settings.section import Section


class ExtensionSettings(Section):
    pass
