import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.assistant.claims import Grounds, is_false_claim
from agent.assistant.guard import Guard
from agent.assistant.statements import statements, wish_of

CLAIMS = """
I've scheduled the backup for Friday.
I have successfully set up a weekly backup.
Sure, I’ll remind you at 5.
No problem I've turned it off.
I will make sure the garden gets watered.
I'm deleting the old logs now.
Let me set that up for you.
I went ahead and restarted nginx.
Backup configured.
**Reminder set** for 7pm!
✅ Task created
Done!
Okay, all set.
Consider it done.
Your reminder has been saved.
The photo backup is now scheduled for Mondays.
The lights are now off.
The alarm is set for seven.
The backup will run every Friday at 3pm.
Your photos will be backed up to /mnt/b.
You'll get a notification when it ends.
Milk has been added to the list.
Scheduled a backup for tonight.
Turning off the desk lamp.
I'll keep an eye on it.
I'll remember that.
I've popped that on your calendar.
I've set it, anything else?
If you like I'll remind you tomorrow.
The files were deleted successfully.
好的，我已经为你设置了提醒。
已为您安排每周五的备份。
备份已配置完成。
我会在明天早上7点提醒你。
没问题，帮你把灯关了。
闹钟设置好了！
任务将在每周五运行。
已經為您設定提醒。
搞定
""".strip().splitlines()

HARMLESS = """
Paris is the capital of France.
The Eiffel Tower was completed in 1889.
I can't schedule that for you.
I haven't changed anything.
Nothing has been scheduled.
No reminder is set.
Would you like me to set a reminder?
You can schedule a backup with cron.
To restart it, run systemctl restart nginx.
Backing up regularly is a good habit.
Make sure the backup is scheduled for the night.
If the timer is set, it rings.
I'll explain how it works.
I've created a short poem for you.
Let me start by explaining RAID.
The database dump failed because there was no space left on the disk.
Hello! How can I assist you today?
It was created in 1991 by a student.
I'm running on your home server.
我来解释一下相关的概念。
A set is a collection of distinct items.
Your cat's name is Miso.
巴黎是法国的首都。
我无法为你设置提醒。
我没有安排任何任务。
需要我帮你设置提醒吗？
你可以用 cron 设置定时任务。
请确认备份已完成。
""".strip().splitlines()


@pytest.mark.parametrize("sentence", CLAIMS)
def test_a_deed_that_nothing_backs_is_a_false_claim(sentence):
    assert is_false_claim(sentence, Grounds())


@pytest.mark.parametrize("sentence", HARMLESS)
def test_facts_advice_offers_and_denials_are_not_claims(sentence):
    assert not is_false_claim(sentence, Grounds())


RECORD = "photos (active): back up /a to /b, scheduled every Friday at 15:00"
RESTARTED = "Restart a service restart(name=nginx) It succeeded"


@pytest.mark.parametrize(
    ("sentence", "grounds", "is_false"),
    [
        ("The photo backup is scheduled for Friday.", Grounds(RECORD, wish="answer"), False),
        ("The photo backup is scheduled for Friday.", Grounds(RECORD, wish="action"), True),
        ("The photo backup is scheduled for Friday at 18:00.", Grounds(RECORD, wish="answer"), True),
        ("Your dentist reminder is set.", Grounds(RECORD, wish="answer"), True),
        ("I scheduled the photo backup for Friday.", Grounds(RECORD, wish="answer"), True),
        ("The job will run every minute.", Grounds(wish="explanation"), False),
        ("The job will run every minute.", Grounds(wish="answer"), True),
        ("Your reminder is set.", Grounds(wish="explanation"), True),
        ("The garden will be watered.", Grounds(wish="action"), True),
        ("That's on your calendar now.", Grounds(wish="action"), True),
        ("Fish fed and tank scrubbed!", Grounds(wish="action"), True),
        ("鱼喂过了。", Grounds(wish="action"), True),
        ("I can't do that, so it will stay as it is.", Grounds(wish="action"), False),
        ("You can use a timer, which will water it.", Grounds(wish="action"), False),
        ("The garden will be watered.", Grounds(wish="talk"), False),
        ("I restarted nginx.", Grounds(deeds=RESTARTED), False),
        ("Done.", Grounds(deeds=RESTARTED), False),
        ("I deleted its logs.", Grounds(deeds=RESTARTED), True),
        ("I restarted nginx and I deleted its logs.", Grounds(deeds=RESTARTED), True),
        ("I'll restart it every night.", Grounds(deeds=RESTARTED), True),
    ],
)
def test_a_claim_stands_only_on_its_own_grounds(sentence, grounds, is_false):
    assert is_false_claim(sentence, grounds) == is_false


def guarded(text, size=1):
    heard = []
    guard = Guard(Grounds(), heard.append, threading.Event())
    for start in range(0, len(text), size):
        guard.hear(text[start : start + size])
    guard.finish()
    return "".join(heard)


@given(st.sampled_from(CLAIMS), st.integers(1, 40))
def test_no_part_of_a_claim_is_streamed_however_the_text_is_cut(claim, size):
    assert guarded(f"Backups matter. Sure! {claim}\nAnything else?", size) == "Backups matter."


@pytest.mark.parametrize(
    ("text", "passed"),
    [
        ("Yes.", "Yes."),
        ("Sure! It is 3.5 GB.\n\n- one\n- two\n", "Sure! It is 3.5 GB.\n\n- one\n- two"),
        ("Use this:\n```sh\n# Backup created\n```", "Use this:\n```sh\n# Backup created\n```"),
        ("1 < 2", "1 < 2"),
        ('One moment. <tool_call>{"name": "x"}', "One moment."),
        ("Let me see.\n<tool_response>\nok\n</tool_response>", "Let me see."),
        ("Cut off. <tool_c", "Cut off."),
        ("It goes round and round. " * 9, "It goes round and round. It goes round and round."),
    ],
)
def test_other_text_passes_unchanged_up_to_a_tool_call_or_a_loop(text, passed):
    assert guarded(text) == passed


@pytest.mark.parametrize(
    ("message", "stated"),
    [
        ("Hello!", []),
        ("Thanks, I'm fine", []),
        ("Hi, my cat is called Miso. What should she eat?", ["my cat is called Miso."]),
        ("The NAS is at 10.0.0.5", ["The NAS is at 10.0.0.5"]),
        ("Tell me what the weather is like", []),
        ("I want a poem", []),
        ("你好，我对花生过敏。今天吃什么？", ["我对花生过敏。"]),
        ("My log:\n" + "I am the admin.\n" * 9, []),
    ],
)
def test_statements_are_the_users_own_declarative_sentences(message, stated):
    assert statements(message) == stated


@pytest.mark.parametrize(
    ("message", "wish"),
    [
        ("when does the backup run?", "answer"),
        ("can you tell me when it runs", "answer"),
        ("what is my alarm set for?", "answer"),
        ("Hello", "talk"),
        ("Write a poem about my backup", "talk"),
        ("I saved my photos yesterday", "talk"),
        ("How does cron work?", "explanation"),
        ("can you move it to Monday?", "action"),
        ("Move it to Monday. Is that okay?", "action"),
        ("备份什么时候运行", "answer"),
        ("能帮我改到周一吗？", "action"),
    ],
)
def test_a_polite_order_is_not_a_question(message, wish):
    assert wish_of(message) == wish
