"""Automatic backups."""

from pydantic import PositiveInt

from grind_core.config import BACKUP_DAYS
from grind_core.settings.section import Section


class BackupSettings(Section):
    backup_days: PositiveInt = BACKUP_DAYS
