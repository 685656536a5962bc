import pytest

from agent.core.actions import Command
from agent.core.run import Outcome, Report
from agent.core.task import TaskSpec
from agent.tasks.alerts.signature import signature
from scripts.benchmarks.alerts import replay

CLEAN_HOUR = "." * 14


class Job:
    """A task whose runs end as the test says, one period apart."""

    def __init__(self, hearth, seconds, **options):
        self.hearth, self.seconds = hearth, seconds
        spec = {"trigger": {"type": "interval", "seconds": seconds}, "action": {"type": "command", "command": "job"}}
        self.task = hearth.tasks.create(TaskSpec(id="job", **spec | options))

    def ends(self, status="succeeded", result="", takes=0, **metrics):
        """Returns the notices that the run caused."""
        hearth, known = self.hearth, len(self.hearth.outbox.recent(1000))
        hearth.clock.advance(seconds=self.seconds - takes)
        run = hearth.runs.claim(hearth.tasks.run_now("job").id, hearth.clock.now())
        hearth.clock.advance(seconds=takes)
        hearth.recorder.record(self.task, run, Outcome(status, result, report=Report(metrics=metrics)))
        return hearth.outbox.recent(1000)[::-1][known:]

    def plays(self, runs):
        """A dot succeeds and a letter fails with a cause of its own. Returns each run's notice by its initial."""
        told = [self.ends() if run == "." else self.ends("failed", f"cause-{run * 3}z") for run in runs]
        return "".join(notices[0].kind[0] if notices else " " for notices in told)


@pytest.mark.parametrize(
    ("seconds", "past", "runs", "told"),
    [
        (3600, "", "xxx..x.", "a  r ar"),
        (3600, "", "xyxy.", "aa  r"),
        (3600, "", "x" * 26, "a" + " " * 23 + "a "),
        (86400, "", "xxxxx", "a  a "),
        (300, "", "xxx.", "a  r"),
        (300, CLEAN_HOUR, "x...", "n   "),
        (300, CLEAN_HOUR, "xxxxyy.", "na  a r"),
        (300, CLEAN_HOUR, "x.x.x.y.x.xx.x" + "." * 13, "n n a" + " " * 20 + "r "),
        (300, CLEAN_HOUR, "x.x.x.xxxxxx.x" + "." * 12, "n n a      a" + " " * 13 + "r"),
        (300, CLEAN_HOUR, "x.x.x." + "x" * 12 + ".", "n n a      a      r"),
        (300, CLEAN_HOUR, "xxx..x..", "na r n  "),
        (300, CLEAN_HOUR, "xx.xx.xx.xx.", "narna       "),
        (300, CLEAN_HOUR, "x......." * 6, "n       " * 4 + "a" + " " * 15),
        (1, "", "x.x.x.x.x.", "ara       "),
    ],
)
def test_which_runs_are_told(hearth, seconds, past, runs, told):
    job = Job(hearth, seconds)
    job.plays(past)
    assert job.plays(runs) == told


@pytest.mark.parametrize(
    ("runs", "words"),
    [
        ("x", "probably transient"),
        ("xx", "2 times in a row, and its recent success rate has fallen to 82%"),
        ("x.x.x", "is flapping: 3 of its last 12 runs failed"),
        ("x......." * 4 + "x", "success rate of job has fallen to 8"),
    ],
)
def test_a_frequent_check_is_told_with_its_figures(hearth, runs, words):
    Job(hearth, 300).plays(CLEAN_HOUR + runs)
    assert words in hearth.outbox.recent(1)[0].text


def test_attempts_that_were_retried_are_no_flapping(hearth):
    job = Job(hearth, 300, retries=1)
    assert job.plays(CLEAN_HOUR + "x.x.x.x.xx").strip() == "n"


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("[812] 2027-01-06 10:00:01 lost 3 packets", "[9] 2027-01-07 09:10:11 lost 1 packet", True),
        ("Wed Jan  6 10:00 AM: only 900 KB left", "Mon Feb 1 3:00 PM: only 1.2MB left", True),
        (
            "job 3f2a9c1e-77aa-4b1c in /tmp/tmp.aB3xYz9Q at 0x7fe1",
            "job ab12cd34-0f0f-9e9e in /tmp/tmp.ZkkLmnoP at 0xa",
            True,
        ),
        ("周三 10点 连接超时，重试3次", "周四 9点 连接超时，重试12次", True),
        ("connection refused", "permission denied", False),
        ("磁盘已满", "连接超时", False),
    ],
)
def test_numbers_times_and_ids_do_not_make_a_trouble_new(first, second, same):
    signatures = {signature(Command(command="job"), Outcome("failed", cause)) for cause in (first, second)}
    assert (len(signatures) == 1) == same


@pytest.mark.parametrize(
    ("usual", "odd", "words"),
    [
        ({"size_bytes": 5e9}, {"size_bytes": 5e8}, "a tenth of its usual size (size_bytes: 500 MB, usually 5.0 GB)"),
        ({"rows": 1000}, {"rows": 0}, "0% of its usual size"),
        ({"takes": 20}, {"takes": 61}, "three times slower than usual (61 s, usually 20 s)"),
        ({"takes": 1}, {"takes": 9}, None),
        ({"sent_bytes": 5e9}, {"sent_bytes": 0}, None),
    ],
)
def test_an_unusual_success_is_told_once(hearth, usual, odd, words):
    job = Job(hearth, 86400)
    assert not any(job.ends(**usual) for _ in range(5))
    assert [words in notice.text for notice in job.ends(**odd) + job.ends(**odd)] == ([True] if words else [])
    assert (job.ends(**usual), hearth.alerts.open()) == ([], [])


def test_oom_kills_add_up_over_three_days(hearth):
    job = Job(hearth, 12 * 3600)
    told = [notice.text for kills in [1] * 6 + [0] * 7 for notice in job.ends(oom_kills=kills)]
    assert [text.partition(".")[0] for text in told] == ["job: 3 OOM kills in 3 days", "job: 5 OOM kills in 3 days"]
    assert hearth.alerts.open() == []


def test_a_task_that_misses_two_periods_is_overdue_once(hearth, clock):
    job = Job(hearth, 3600)
    job.ends()
    for minutes, count in ((115, 0), (15, 1), (600, 1)):
        clock.advance(minutes=minutes)
        hearth.alerts.check_overdue()
        assert len(hearth.outbox.recent()) == len(hearth.alerts.open()) == count
    assert job.plays("..") == "r "


def test_a_pause_or_a_known_failure_is_not_overdue(hearth, clock):
    job = Job(hearth, 3600)
    hearth.tasks.pause("job")
    clock.advance(days=3)
    hearth.alerts.check_overdue()
    hearth.tasks.resume("job")
    hearth.alerts.check_overdue()
    job.plays("xxx")
    hearth.alerts.check_overdue()
    assert [notice.text for notice in hearth.outbox.recent()] == ["job failed: cause-xxxz"]


def test_hearths_own_trouble_is_told_once_each_way(hearth):
    for step in (hearth.alerts.recovered, *[hearth.alerts.trouble] * 2, *[hearth.alerts.recovered] * 2):
        step("disk", step.__name__)
    assert [notice.text for notice in hearth.outbox.recent()] == ["recovered", "trouble"]


def test_a_replayed_week_sends_a_tenth_of_the_alerts_and_misses_no_outage(database):
    week = replay(database, seed=0)
    assert week.saving >= 0.9
    assert None not in week.delays
