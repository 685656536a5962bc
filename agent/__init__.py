"""Hearth: a home-server assistant for a CPU-only mini-PC.

The public Python API is `HindsightMemory`, for LangChain programs, and `agent.job`, for scripts that run as tasks.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from agent.memory.for_langchain import HindsightMemory

__all__ = ["HindsightMemory"]


def __getattr__(name: str) -> object:
    """LangChain takes a second to import, which no command or job should pay for."""
    if name == "HindsightMemory":
        from agent.memory.for_langchain import HindsightMemory

        return HindsightMemory
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
