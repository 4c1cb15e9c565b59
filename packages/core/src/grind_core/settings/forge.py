"""Reminders and unattended work."""

from grind_core.settings.section import Section


class ForgeSettings(Section):
    pass
