"""From a sentence to a step: the readers, in the order in which they get their turn."""

from collections.abc import Callable, Iterable
from functools import partial

from pydantic import ValidationError

from agent.chat import mood, second_thoughts
from agent.chat.knowledge import Knowledge
from agent.chat.readers import backups, checks, controls, corrections, jobs, memories, questions, reminders
from agent.chat.readers.picking import TASK_NOUN
from agent.chat.request import Request, Unclear
from agent.chat.steps import Ask, Converse, Edit, Save, Start, Step, Tell
from agent.core.errors import HearthError, explain
from agent.language.times.phrases import find_phrases
from agent.tasks import edits

Reader = Callable[[Request, Knowledge], Step | None]

LONGEST_REQUEST = 1500
"""Characters. Anything longer is a paste, and nothing in a paste is an order."""

_SECOND_ORDER = (
    r"(?:;|\band|\bthen)(?: also| then)? (?:pause|resume|cancel|delete|skip|move|change|reschedule) (?:the|my) "
    rf"(?:\w+ ){{0,3}}?(?:{TASK_NOUN})|改[到成为].+[,;].+改[到成为]"
    rf"|[,;](?:然后|并且|另外|顺便|再)(?:把.*(?:{TASK_NOUN}).*(?:暂停|取消|删[除掉]|改[到成为])|(?:暂停|取消|删[除掉]).*(?:{TASK_NOUN}))"
)


def understand(request: Request, knowledge: Knowledge, *last_resorts: Reader) -> Step:
    if second_thoughts.is_withdrawn(request.sentence):
        return Tell(text=request.say("receipt.dropped"), intent="chat")
    request = second_thoughts.with_last_word(request)
    try:
        step = _first(_readers(request, knowledge, last_resorts), request, knowledge) or Converse()
        if isinstance(step, Edit):
            for task_id, patch in step.patches.items():
                edits.patched(knowledge.tasks.get(task_id), patch)  # refuses a bad value
        return _within_rights(step, request, knowledge)
    except Unclear as unclear:
        return Ask(slot=unclear.slot, text=unclear.question, takes_yes=unclear.takes_yes)
    except ValidationError as error:
        return Tell(text=request.say("ask.invalid", cause=explain(error)), intent="ask")
    except HearthError as error:
        return Tell(text=str(error), intent="ask")


def _readers(request: Request, knowledge: Knowledge, last_resorts: Iterable[Reader]) -> list[Reader]:
    sentence, devices = request.sentence, knowledge.devices
    if not sentence or len(request.text) > LONGEST_REQUEST:
        return []
    answers: list[Reader] = [
        questions.read_logs,
        memories.read_question,
        lambda request, _: devices.answer(request),
        memories.read_fact,
        questions.read,
    ]
    if mood.is_question(sentence) and not memories.is_told_to_remember(sentence):
        return answers
    if mood.is_refusal(sentence):
        return [controls.read_refusal, memories.read_statement]
    return [
        memories.read,
        _two_orders,
        *(answers if questions.asks_to_see(sentence) else [questions.read_logs]),
        _device_first,
        controls.read,
        corrections.read,
        _new_task,
        lambda request, _: devices.command(request),
        memories.read_statement,
        *last_resorts,
    ]


def _first(readers: Iterable[Reader], request: Request, knowledge: Knowledge) -> Step | None:
    return next((step for read in readers if (step := read(request, knowledge))), None)


def _two_orders(request: Request, knowledge: Knowledge) -> Step | None:
    """Carrying out only one of them would pass for both."""
    if not request.sentence.find(_SECOND_ORDER):
        return None
    if reminders.has_own_text(request.sentence) and (save := reminders.read(request, knowledge)):
        return save.doubting(request.say("ask.one_at_a_time"))
    return Tell(text=request.say("ask.two_requests"), intent="ask")


def _device_first(request: Request, knowledge: Knowledge) -> Step | None:
    """In "remind me at 9pm to see if the door is locked", the condition is only text."""
    sentence = request.sentence
    if reminders.has_own_text(sentence) and any(p.when.names_time and not p.when.end for p in find_phrases(sentence)):
        return None
    return knowledge.devices.first(request, partial(_new_task, knowledge=knowledge))


def _new_task(request: Request, knowledge: Knowledge) -> Save | None:
    others = [jobs.read_prompt, jobs.read_command, backups.read, checks.read]
    readers = [reminders.read] if reminders.has_own_text(request.sentence) else [*others, reminders.read]
    return next((save for read in readers if (save := read(request, knowledge))), None)


def _within_rights(step: Step, request: Request, knowledge: Knowledge) -> Step:
    """Refuse now what the task service would refuse later, so that nobody is asked to confirm it first."""
    actions = []
    if isinstance(step, Save):
        actions = [save.spec.action for save in (step, *step.also)]
    elif isinstance(step, Edit | Start):
        task_ids = step.patches if isinstance(step, Edit) else step.task_ids
        actions = [knowledge.tasks.get(task_id).action for task_id in task_ids]
    is_allowed = all(map(request.caller.may_manage, actions)) and (
        step.kind != "show_logs" or request.caller.role == "admin"
    )
    return step if is_allowed else Tell(text=request.say("ask.forbidden"), intent="ask")
