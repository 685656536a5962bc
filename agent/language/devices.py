"""Device readings and states in words."""

from collections.abc import Iterable

from agent.core.fields import Language
from agent.language.wording import phrases


def quantity(number: float, unit: str | None) -> str:
    figure = f"{number:.2f}".rstrip("0").rstrip(".")
    return f"{figure}{unit}" if unit and unit[0] in "%°" else f"{figure} {unit or ''}".strip()


def sentences(lines: Iterable[str], language: Language) -> str:
    return (" " if language == "en" else "").join(lines)


def state_word(state: str, language: Language, device_class: str | None = None) -> str:
    """A binary sensor's "on" means open, wet or occupied, as its class says."""
    known = phrases("device_states")
    key = next((key for key in (f"{device_class}_{state}", state) if key in known), None)
    return known[key][language] if key else state.replace("_", " ")
