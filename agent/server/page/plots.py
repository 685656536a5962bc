"""A task's durations and metrics as points for an SVG line."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from agent.core.run import Run

_WIDTH, _HEIGHT, _MOST_PLOTS = 300, 60, 9


@dataclass(frozen=True)
class Plot:
    name: str
    values: list[float]

    @property
    def points(self) -> str:
        """The axis includes zero, so that a small wobble looks small."""
        values = self.values if len(self.values) > 1 else self.values * 2
        low, high = min(0, *values), max(0, *values)
        return " ".join(
            f"{_WIDTH * index / (len(values) - 1):.1f},{_HEIGHT * (1 - (value - low) / (high - low or 1)):.1f}"
            for index, value in enumerate(values)
        )


def plots_of(runs: Sequence[Run], duration_name: str) -> list[Plot]:
    """`runs` come newest first."""
    series = defaultdict[str, list[float]](list)
    for run in reversed(runs):
        if run.seconds is not None and run.status != "skipped":
            for name, value in {duration_name: run.seconds, **run.metrics}.items():
                series[name].append(value)
    return [Plot(name, values) for name, values in series.items()][:_MOST_PLOTS]
