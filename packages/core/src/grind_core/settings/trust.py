"""What tools may touch."""

from grind_core.settings.section import Section


class TrustSettings(Section):
    pass
