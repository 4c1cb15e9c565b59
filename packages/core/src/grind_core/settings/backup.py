"""Automatic backups and sync."""

from grind_core.settings.section import Section


class BackupSettings(Section):
    pass
