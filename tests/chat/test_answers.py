import pytest

from agent.core.caller import Caller
from agent.core.run import Outcome


@pytest.fixture
def household(say, hearth, clock, model):
    """Two backups and a reminder. Today the photos failed and the documents did not."""
    say("back up /srv/photos to /mnt/a every Friday at 3pm")
    say("back up /srv/docs to /mnt/d every Monday at 1am")
    say("remind me tomorrow at 9am to call the dentist")
    for task_id, outcome in [
        ("docs-backup", Outcome("succeeded", "12 files")),
        ("photos-backup", Outcome("failed", "/mnt/a is not mounted")),
    ]:
        clock.advance(minutes=1)
        hearth.runs.finish(hearth.tasks.run_now(task_id).id, outcome, clock.now())
    clock.advance(minutes=1)
    yield
    assert model.requests == []


@pytest.mark.parametrize(
    ("question", "present", "absent"),
    [
        ("what's scheduled on Fridays?", "/srv/photos", "/srv/docs"),
        ("What did I ask you to do on Mondays?", "/srv/docs", "/srv/photos"),
        ("明天有什么安排", "call the dentist", "/srv"),
        ("list my tasks", "You have 3 tasks", "failed"),
        ("where do my photos get backed up?", "/mnt/a", "/mnt/d"),
        ("when is the next backup?", "Friday 8 January", "/srv/docs"),
        ("did the docs backup work?", "succeeded", "failed"),
        ("did the last backup work?", "failed, on Wednesday 6 January 2027 at 10:02: /mnt/a is not mounted", "dentist"),
        ("why did the photo backup fail?", "is not mounted", "12 files"),
        ("这周有哪些任务失败了", "is not mounted", "12 files"),
        ("did anything fail yesterday?", "No run failed", "mounted"),
        ("照片备份成功了吗？", "失败", "12 files"),
        ("do I have a reminder about the vet?", "Nothing like that", "dentist"),
    ],
)
def test_questions_are_answered_from_the_rows(household, say, question, present, absent):
    answer = say(question)
    assert present in answer
    assert absent not in answer


def test_logs_are_read_with_no_model(say, model, tmp_path):
    (tmp_path / "app.log").write_text("started\nERROR disk on fire\n")
    assert "disk on fire" in say(f"查一下 {tmp_path}/app.log 的日志")
    assert model.requests == []


@pytest.mark.parametrize("text", ["Remember that I want sizes in GiB", "from now on give sizes in GiB"])
def test_an_instruction_changes_no_task_and_is_recalled(say, hearth, text):
    assert "changes no task" in say(text)
    assert any("GiB" in item.memory.text for item in hearth.hindsight.for_prompt("what sizes are my disks?", "owner"))


def test_forgetting_leaves_no_copy_in_chats_own_rows(say, hearth):
    say("remember that the gate code is 4711")
    assert "4711" in say("what do you remember about the gate?")
    assert "Forgotten: the gate code is 4711" in say("forget the gate code")
    assert hearth.hindsight.owner_facts("owner") == []
    assert "4711" not in str(hearth.database.rows("SELECT * FROM turns"))


def test_undo_after_remembering_takes_back_the_memory_and_no_task(talk, hearth):
    say_on = talk()
    for text in ("remind me at 5pm to cook", "记住我的车位是B2", "记住我的车位是B3", "撤销"):
        say_on(text)
    assert [memory.text for memory in hearth.hindsight.owner_facts("owner")] == ["我的车位是B2"]
    assert len(hearth.tasks.all()) == 1


def test_personal_memories_are_their_users(talk, say, hearth):
    say("remember that my shoe size is 44")
    guest = Caller("kitchen", "chat", "guest")
    assert "44" not in talk(guest)("what do you remember?")
    talk(guest)("forget my shoe size")
    assert len(hearth.hindsight.owner_facts("owner")) == 1
