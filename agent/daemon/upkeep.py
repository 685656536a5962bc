"""What the daemon does for itself: the nightly cleanup, and alerts about its own health."""

import shutil
from datetime import timedelta

from agent.core.loop import Loop
from agent.daemon import heap
from agent.daemon.parts import Hearth
from agent.language.wording import say
from agent.store.summary_queue import SummaryQueue

_SUMMARY_PATIENCE = timedelta(hours=2)
_CLEANUP_PATIENCE = timedelta(hours=6)
LOW_DISK_BYTES = 500_000_000


def upkeep_loops(hearth: Hearth) -> list[Loop]:
    """Two loops, so that a cleanup that fails or hangs is still reported."""

    def clean() -> None:
        hearth.cleanup.run_if_due()

    def look_after() -> None:
        check_health(hearth)
        heap.return_freed_memory()

    return [Loop("cleanup", clean, seconds=60), Loop("health", look_after, seconds=60)]


def check_health(hearth: Hearth) -> None:
    hearth.runner.recover()  # a `hearth exec` may have been killed
    for name, details in _troubles(hearth).items():
        if details is None:
            hearth.alerts.recovered(name, say(hearth.config.language, f"health.{name}_recovered"))
        else:
            hearth.alerts.trouble(name, say(hearth.config.language, f"health.{name}", **details))
    if hearth.guard.is_trusted():
        hearth.alerts.check_overdue()


def _troubles(hearth: Hearth) -> dict[str, dict[str, object] | None]:
    """The figures for each kind of trouble that is present, and None for each that is not."""
    now, free = hearth.clock.now(), shutil.disk_usage(hearth.home.root).free
    disk: dict[str, object] | None = (
        {"folder": hearth.home.root, "megabytes": free // 1_000_000} if free < LOW_DISK_BYTES else None
    )
    if not hearth.guard.is_trusted():
        # Nothing can be called overdue by a wrong clock.
        return {"disk": disk, "clock": {"now": now, "last": hearth.guard.last_trusted}}
    queue, model, cleaned = SummaryQueue(hearth.database), hearth.model.status(), hearth.cleanup.last_done
    since = max(queue.oldest() or now, hearth.timetable.up_since)
    stalled = model.state != "off" and now - since > _SUMMARY_PATIENCE
    overdue = cleaned and now - max(hearth.cleanup.next_time(cleaned), hearth.timetable.up_since) > _CLEANUP_PATIENCE
    return {
        "disk": disk,
        "clock": None,
        "summaries": {"count": queue.size(), "model": f"{model.state} {model.detail}".strip()} if stalled else None,
        "cleanup": {"last": cleaned} if overdue else None,
    }
