import pytest

from agent.core import trace
from tests.builders import HOURLY, add, command, once
from tests.memory.rig import drain, failed, of_kind, ok, play, texts

JOB = command("job")


def later(hearth, days, **options):
    hearth.clock.advance(days=days)
    return hearth.cleanup.run(hearth.clock.now(), **options).memories


def pools_searched(hindsight, query):
    pools = []
    with trace.events_to(lambda _, details: pools.append(details["pool"])):
        found = hindsight.recall(query, automatic=True)
    return pools, texts(found)


@pytest.mark.parametrize(("days", "pool"), [(29, "active"), (31, "stale"), (119, "stale"), (121, "archived")])
def test_an_unused_memory_fades(hearth, hindsight, model, days, pool):
    memory = hindsight.retain("the boiler was serviced")
    later(hearth, days)
    assert (hindsight.get(memory.id).pool, model.requests) == (pool, [])


def test_recall_falls_back_to_faded_memories_and_revives_them(hearth, embedder, hindsight):
    old, other = hindsight.retain("the garage boiler was serviced"), hindsight.retain("the boiler manual is lost")
    drain(hearth)
    later(hearth, 200)
    hindsight.retain("the kitchen boiler was serviced")
    assert pools_searched(hindsight, "kitchen boiler") == (["active"], ["the kitchen boiler was serviced"])
    pools, found = pools_searched(hindsight, "when was the garage boiler serviced?")
    assert (pools, found[0]) == (["active", "stale", "archived"], old.text)
    assert (hindsight.get(old.id).pool, hindsight.get(other.id).pool) == ("active", "archived")
    assert pools_searched(hindsight, "garage boiler")[0] == ["active"]


def test_what_is_pinned_or_needed_never_fades(hearth, hindsight):
    hindsight.pin(hindsight.retain("pinned").id)
    hindsight.name("my photos", "/srv/photos", "owner")
    hindsight.remember("Always be brief", "owner")
    task = add(hearth, action=JOB)
    play(hearth, task, failed())
    play(hearth, task, ok(findings=["found"]))
    hearth.tasks.pause(task.id)
    later(hearth, 400)
    active = sorted(memory.kind for memory in hindsight.browse() if memory.pool == "active")
    assert active == ["fact", "finding", "instruction", "lesson", "name", "rollup", "summary"]


def test_tool_work_expires_like_a_one_shot(hearth, hindsight):
    hindsight.retain("looked at the disks", kind="tool")
    assert later(hearth, 6)["memories_expired"] == 0
    assert later(hearth, 2, dry_run=True)["memories_expired"] == len(hindsight.browse()) == 1
    later(hearth, 0)
    assert hindsight.recall("disks") == []


def test_a_removed_task_leaves_its_lesson_and_nothing_else(hearth, embedder, hindsight, model):
    task = add(hearth, once(hearth.clock.now()), JOB, id="job")
    hearth.timetable.queue_due()
    play(hearth, task, failed(checkpoint="7", findings=["found"]))
    model.replies = ["The connection was refused.\nLesson: Start the server first."]
    drain(hearth)
    hearth.tasks.delete(task.id)
    later(hearth, 31)
    assert [memory.kind for memory in hindsight.browse()] == ["lesson"]
    for index in ("memory_terms", "memory_vectors", "memory_bits"):
        assert hearth.database.value(f"SELECT count(*) FROM {index}") == 1
    assert hindsight.notes(add(hearth, action=JOB, id="job")).checkpoint is None


@pytest.mark.parametrize(("options", "left"), [({}, 6), ({"max_entries": 2}, 2), ({"ttl_days": 4}, 4)])
def test_a_task_can_limit_its_memories(hearth, options, left):
    task = add(hearth, action=JOB, memory=options)
    for _ in range(6):
        play(hearth, task, ok())
        later(hearth, 1)
    assert len(of_kind(hearth, "summary")) == left


def test_old_runs_roll_up_with_their_counts_and_figures(hearth, hindsight):
    task = add(hearth, action=JOB, id="job")
    for day in range(10):
        play(hearth, task, failed("disk full") if day in (2, 5) else ok("synced", metrics={"files": day}))
        hearth.clock.advance(days=1)
    later(hearth, 85)  # only the first five are old enough
    later(hearth, 30)
    play(hearth, task, ok())
    later(hearth, 1)
    [rollup] = of_kind(hearth, "rollup")
    assert rollup.text.splitlines() == [
        "job (run `job`), 2027-01-06 to 2027-01-15: 10 runs (8 succeeded, 2 failed).",
        "Failed in 2 of 10 (2027-01-08 – 2027-01-11): disk full",
        "In 8 of 10 (2027-01-06 – 2027-01-15): synced",
        "files over 8 runs: mean 4.75, from 0 to 9, total 38.",
    ]
    assert len(hearth.runs.of_task(task.id)) == len(of_kind(hearth, "summary")) == 1
    assert rollup.text in texts(hindsight.recall("how often did job fail in January?", k=2))


def test_quiet_runs_of_a_frequent_check_roll_up_after_a_week(hearth):
    task = add(hearth, HOURLY, JOB)
    for outcome in (ok(uneventful=True), failed(), ok(uneventful=True), ok(uneventful=True)):
        play(hearth, task, outcome)
    assert later(hearth, 8, dry_run=True)["runs_rolled_up"] == 2
    assert len(hearth.runs.of_task(task.id)) == 4
    later(hearth, 0)
    assert [run.status for run in hearth.runs.of_task(task.id)] == ["succeeded", "failed"]
