"""The [memory] section."""

from pydantic import Field

from agent.core.fields import Strict


class MemoryConfig(Strict):
    stale_after_days: int = Field(30, ge=1, le=36_500, description="Unused for this long, a memory goes stale")
    archive_after_days: int = Field(90, ge=1, le=36_500, description="Counted from going stale")
    run_days: int = Field(90, ge=1, le=36_500, description="Older runs are rolled up into monthly summaries")
    quiet_run_days: int = Field(7, ge=1, le=36_500, description="The same, for uneventful runs of frequent checks")
    summary_backlog: int = Field(200, ge=1, description="Summaries that may wait for the model")
    merge_tokens: int = Field(2000, ge=0, description="What the model may spend each night on judging merges")
