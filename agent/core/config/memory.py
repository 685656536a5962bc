"""The [memory] section."""

from pydantic import Field

from agent.core.fields import Strict


class MemoryConfig(Strict):
    stale_after_days: int = Field(30, ge=1)
    archive_after_days: int = Field(90, ge=1, description="Counted from going stale")
