"""Where Hearth keeps its state."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from agent.core.errors import HearthError


def _folder(variable: str, xdg_variable: str, xdg_default: str, name: str) -> Path:
    default = Path(os.environ.get(xdg_variable) or xdg_default) / name
    return Path(os.environ.get(variable) or default).expanduser().absolute()


@dataclass(frozen=True)
class Home:
    root: Path
    models: Path

    @classmethod
    def from_environment(cls) -> Self:
        return cls(
            root=_folder("HEARTH_HOME", "XDG_DATA_HOME", "~/.local/share", "hearth"),
            models=_folder("HEARTH_MODELS", "XDG_CACHE_HOME", "~/.cache", "hearth/models"),
        )

    def create(self) -> None:
        try:
            self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.root.chmod(0o700)
        except OSError as error:
            raise HearthError(f"Can't use {self.root} as Hearth's home: {error.strerror}.") from error

    @property
    def config(self) -> Path:
        return self.root / "config.toml"

    @property
    def database(self) -> Path:
        return self.root / "hearth.db"

    @property
    def snapshots(self) -> Path:
        return self.root / "snapshots"

    @property
    def cache(self) -> Path:
        return self.root / "cache"

    def run_folder(self, run_id: str) -> Path:
        """Scratch space that lasts until the run's result is saved."""
        return self.root / "runs" / run_id

    def lock(self, name: str) -> Path:
        return self.root / "locks" / f"{name}.lock"
