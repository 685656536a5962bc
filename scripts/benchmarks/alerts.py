"""A week of five-minute probes, replayed through the real alert rules and store."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from statistics import mean

from agent.core.actions import HttpCheck
from agent.core.config import Config
from agent.core.run import Outcome
from agent.core.task import Task
from agent.core.triggers import Interval
from agent.store.database import Database
from agent.store.outbox import Notice, Outbox
from agent.store.runs import RunStore
from agent.store.tasks import TaskStore
from agent.tasks.alerts import Alerts
from scripts.benchmarks.daemon import SetClock
from scripts.benchmarks.figure import Figure, Options

START, STEP = datetime(2027, 1, 4, tzinfo=UTC), timedelta(minutes=5)
_DAY = 288
_SEEDS = 20


@dataclass
class Replay:
    failures: int
    sent: list[Notice]
    delays: list[timedelta | None]
    """From the start of each outage to its alert; None if it had none."""

    @property
    def saving(self) -> float:
        return 1 - len(self.sent) / self.failures


def week(seed: int) -> tuple[dict[int, str], list[range]]:
    """The cause of each failed probe, and the outages: 25 blips, three hours of flapping, and 1 and 4 hours down."""
    chance = random.Random(seed)
    flapping, *starts = (day * _DAY + chance.randrange(_DAY - 48) for day in chance.sample(range(1, 7), 3))
    outages = [range(start, start + length) for start, length in zip(starts, (12, 48), strict=True)]
    causes = ["gave no answer within 18 s", "answered 502 Bad Gateway in {} ms"]
    failed = {n: chance.choice(causes) for n in chance.sample(range(7 * _DAY), 25)}
    failed |= {n: chance.choice(causes) for n in range(flapping, flapping + 36) if chance.random() < 0.5}
    failed |= {n: "answered 503 Service Unavailable in {} ms" for outage in outages for n in outage}
    return {n: cause.format(chance.randrange(900)) for n, cause in failed.items()}, outages


def replay(database: Database, seed: int) -> Replay:
    clock, runs = SetClock(START), RunStore(database)
    trigger, action = Interval(seconds=300, start=START), HttpCheck(url="http://nas.lan/")
    task = Task(id="nas", trigger=trigger, action=action, language="en", revision=1, created_at=START)
    TaskStore(database).save(task)
    alerts, (failed, outages) = Alerts(database, Config(), clock, None), week(seed)
    with database.transaction():
        for n in range(7 * _DAY):
            clock.time = START + n * STEP
            outcome = Outcome("failed", failed[n]) if n in failed else Outcome("succeeded", "answered 200 OK")
            queued = runs.enqueue(task.id, clock.time, "schedule")
            runs.claim(queued.id, clock.time)
            runs.finish(queued.id, outcome, clock.time)
            alerts.consider(task, runs.get(queued.id), outcome)
            alerts.check_overdue()
    sent = [notice for notice in reversed(Outbox(database).recent(10_000)) if notice.state != "noted"]
    told = {(notice.at - START) // STEP for notice in sent if notice.kind == "alert"}
    delays = [next((STEP * (n - outage.start) for n in outage if n in told), None) for outage in outages]
    return Replay(len(failed), sent, delays)


def measure(options: Options) -> Iterator[Figure]:
    weeks = [replay(Database(options.scratch / f"week-{seed}.db"), seed) for seed in range(100, 100 + _SEEDS)]
    failures, sent = sum(w.failures for w in weeks), sum(len(w.sent) for w in weeks)
    savings = sorted(w.saving for w in weeks)
    yield Figure(
        f"Notices in a week of five-minute probes, recoveries included (mean of {_SEEDS} generated weeks)",
        f"{sent / _SEEDS:.1f}: {1 - sent / failures:.1%} fewer (worst week {savings[0]:.1%}, best {savings[-1]:.1%})",
        baseline=f"{failures / _SEEDS:.1f}, one for each failure",
        target="≥ 90% fewer",
        met=sent <= failures / 10,
    )
    alerts = sorted(1 - sum(notice.kind == "alert" for notice in w.sent) / w.failures for w in weeks)
    value = f"{mean(alerts):.1%} fewer (worst week {alerts[0]:.1%})"
    yield Figure("The same, counting alerts only", value, target="≥ 90% fewer", met=alerts[0] >= 0.9)
    delays = [delay for w in weeks for delay in w.delays if delay is not None]
    value = f"{len(delays)} of {2 * _SEEDS}, at most {max(delays) // timedelta(minutes=1)} min after the first failure"
    yield Figure("Outages alerted in those weeks", value, target="all", met=len(delays) == 2 * _SEEDS)
