"""Automatic backups."""

from pydantic import PositiveInt

from grind_core.settings.section import Section


class BackupSettings(Section):
    backup_days: PositiveInt = 14
