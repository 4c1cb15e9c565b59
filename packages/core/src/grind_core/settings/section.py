"""What every group of settings has in common."""

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    # Deferred, so that only the assembled Settings pays for building a validator.
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)
