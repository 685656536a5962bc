"""The [assistant] section."""

from pathlib import Path

from pydantic import Field

from agent.core.fields import Strict


class AssistantConfig(Strict):
    folders: list[Path] = Field([], description="Folders whose files the model may read")
    summarize_every: int = Field(5, ge=1, description="Turns of conversation between summaries")
