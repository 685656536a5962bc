import pytest


@pytest.mark.parametrize(
    ("text", "message", "at"),
    [
        ("remind me at 7pm to call mum, no wait, 8pm", "call mum", "06 20:00"),
        ("remind me at 7pm no 8pm to call mum", "call mum", "06 20:00"),
        ("明天上午9点提醒我开会，不对，是10点", "开会", "07 10:00"),
        ("remind me at 7pm that there is no 8pm train", "there is no 8pm train", "06 19:00"),
    ],
)
def test_the_last_time_said_wins(hearth, text, message, at):
    plan = hearth.chat.plan(text)
    assert (plan.task.action.message, f"{plan.next_runs[0]:%d %H:%M}") == (message, at)


@pytest.mark.parametrize("text", ["remind me at 7pm to call mum. Actually never mind.", "晚上八点提醒我吃药，算了"])
def test_a_request_that_is_taken_back_saves_nothing(say, hearth, text):
    say(text)
    assert hearth.tasks.all() == []


@pytest.mark.parametrize(
    "answer", ["anywhere but /usb", "is /usb mounted?", "别放/usb", "remember my taxes are in /usb"]
)
def test_a_path_that_is_only_mentioned_is_no_answer(talk, hearth, model, answer):
    model.replies = ["I don't know."]
    say_on = talk()
    say_on("back up /srv/a every night at 2am")
    say_on(answer)
    assert hearth.tasks.all() == []


def test_an_answer_may_say_more_than_was_asked_and_come_after_another_question(talk, hearth):
    say_on = talk()
    say_on("back up /srv/a every night at 2am")
    say_on("what's scheduled?")
    assert "to /usb, keeping 9 days of versions, every day at 03:00" in say_on("/usb, make it 3am, keep 9 days")


def test_two_conversations_with_the_same_open_question_keep_their_own_drafts(talk, hearth):
    first, second = talk(), talk()
    assert first("remind me to call mum") == second("remind me to buy milk")
    assert "call mum" in first("at 6pm")
    assert "buy milk" in second("at 7pm")


@pytest.mark.parametrize("before", [["remember that the code is 4711", "forget the code"], ["cancel the vet reminder"]])
def test_undo_does_not_reach_past_the_turn_it_follows(talk, say, hearth, before):
    say("remind me every day at 8am to take my pills")
    say_on = talk()
    for text in (*before, "undo"):
        say_on(text)
    assert len(hearth.tasks.all()) == 1


@pytest.mark.parametrize("moved", ["my scans are now in /b", "my scans have moved to /b"])
def test_a_name_follows_its_folder(say, hearth, moved):
    say("remember that my scans are in /a")
    say(f"remember that {moved}")
    assert hearth.chat.plan("back up my scans to /c daily at 1am").task.action.source == "/b"
