"""Sentences that make a rule: a condition on a device, and anything that a task can do."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from agent.chat.devices.choosing import RefusalError
from agent.chat.devices.commands import read_commands
from agent.chat.devices.conditions import Condition, read_condition
from agent.chat.devices.orders import must_confirm, together
from agent.chat.devices.predicates import has_opener
from agent.chat.devices.receipts import off_rule, standing
from agent.chat.devices.targets import looks_like_command
from agent.chat.request import Request
from agent.chat.steps import Offer, Save
from agent.core.actions import Action, HomeAssistantCall, Notify
from agent.core.config import Config
from agent.core.task import Task, TaskSpec
from agent.core.triggers import State
from agent.homeassistant.entities import House
from agent.language.describe import describe_action, describe_duration, describe_trigger
from agent.language.devices import quantity, state_word
from agent.language.sentence import compiled, fold
from agent.language.times.phrases import find_phrases

_TELL_ME = (
    r"(?:(?:tell|notify|alert|warn|remind|ping|message|text|inform) (?:me|us)|let (?:me|us) know|notify|alert"
    r"|(?:send|give) (?:me |us )?an? (?:notification|alert|message|warning|reminder|heads.up)"
    r"|i(?: want| need|'d like| would like) to (?:know|be (?:told|notified|alerted)))"
    r"(?: (?:about it|so|right away|immediately|at once))?"
    r"|(?:马上|立刻|立即|记得)?(?:(?:通知|提醒|告诉|警告|叫)我?|跟我说|给我发个?(?:通知|消息|提醒)|发个?(?:通知|消息|提醒)(?:给我)?|报警)(?:一下|一声)?"
)
_TELL_ME_THAT = (
    r"^(?:tell me|let me know|notify me) (?:that |(?=(?:the|my|it)\b.*(?:'s| is| are| has) \w))"
    r"|^(?:告诉|通知)我,?(?=..+了$)"
)
_AND = r"(?:,? and (?:then )?|,?(?:并且?|然后|同时|再))"
_AND_TELL_ME = rf"{_AND}(?:{_TELL_ME})$|^(?:{_TELL_ME}){_AND}"


def read_rule(
    request: Request,
    house: House,
    config: Config,
    read_task: Callable[[Request], Save | None],
    saved: Callable[[], Iterable[Task]],
) -> Save | None:
    if (condition := read_condition(request, house)) is None:
        _refuse_other_condition(request, house)
        return None
    trigger, words = condition.trigger, fold(condition.rest.text)
    telling = _rule(request, trigger, Notify(message=_notice(request, condition)), house)
    order = compiled(_AND_TELL_ME).sub("", words)
    if compiled(_TELL_ME).fullmatch(words):
        save = telling
    elif (news := condition.rest.find(_TELL_ME_THAT)) and not find_phrases(condition.rest):
        save = _rule(request, trigger, Notify(message=condition.rest.slice(news.end()).text), house)
    elif order == words and (task := read_task(replace(request, sentence=condition.rest, trigger=trigger))):
        save = task
    elif commands := read_commands(replace(request, trigger=trigger), order, house, it=condition.entity.id):
        saves = [_rule(request, trigger, command.action, house) for command in commands] + [telling] * (order != words)
        save = together(saves, confirm=must_confirm(request, commands, house, config))
        save = save.model_copy(update={"offer": None if commands[1:] else _offer(request, save.spec, house, saved())})
    else:
        raise RefusalError(request.say("devices.what_to_do", words=condition.rest.text))
    remarks = [*save.remarks, standing(trigger, house, request.now.time(), request.language)]
    if wants_once := bool(request.sentence.find(r"\bnext time\b|下一?次")):
        remarks.append(request.say("devices.every_time"))
    return save.model_copy(update={"confirm": save.confirm or wants_once or not condition.is_sure, "remarks": remarks})


def _refuse_other_condition(request: Request, house: House) -> None:
    """In "when I get home, turn on the lamp", the lamp must not come on now."""
    if not (opener := has_opener(request.sentence)):
        return
    words, start = request.sentence.words, opener.start()
    if start and looks_like_command(words[:start], house):
        raise RefusalError(request.say("devices.cannot_watch", words=request.sentence.slice(start).trim().text))
    for joint in compiled(
        r", ?(?:then |就)?| then |[就则]| (?=(?:turn|switch|set|close|start|run|lock|unlock) )"
    ).finditer(words, opener.end()):
        if not start and looks_like_command(words[joint.end() :], house):
            raise RefusalError(request.say("devices.cannot_watch", words=request.sentence.slice(0, joint.start()).text))


def _rule(request: Request, trigger: State, action: Action, house: House) -> Save:
    names = {entity.id: entity.name for entity in house.exposed}
    doing = describe_action(action, request.language, names) if isinstance(action, HomeAssistantCall) else None
    sensor = names[trigger.entity]
    name = request.say("devices.rule_name" if doing else "devices.alert_name", action=doing, device=sensor)
    spec = TaskSpec(
        name=name[:200], trigger=trigger, action=action, language=request.language, request=request.text or None
    )
    return Save(spec=spec)


def _notice(request: Request, condition: Condition) -> str:
    trigger, device = condition.trigger, condition.entity.name
    above, below = (
        None if limit is None else quantity(limit, trigger.unit) for limit in (trigger.above, trigger.below)
    )
    if trigger.to:
        state = state_word(trigger.to, request.language, condition.entity.sensed_class)
        notice = request.say("devices.notice_state", device=device, state=state)
    elif above and below:
        notice = request.say("devices.notice_between", device=device, low=above, high=below)
    else:
        notice = request.say(f"devices.notice_{'above' if above else 'below'}", device=device, limit=above or below)
    if not trigger.for_:
        return notice
    return request.say(
        "devices.notice_lasting", notice=notice, length=describe_duration(trigger.for_, request.language)
    )


def _offer(request: Request, spec: TaskSpec, house: House, saved: Iterable[Task]) -> Offer | None:
    assert isinstance(spec.trigger, State) and isinstance(spec.action, HomeAssistantCall)
    if (opposite := off_rule(spec.trigger, spec.action, house)) is None:
        return None
    trigger, action = opposite
    for task in saved:
        if task.is_live and task.action == action and getattr(task.trigger, "entity", None) == trigger.entity:
            return None
    names = {entity.id: entity.name for entity in house.exposed}
    doing, condition = (
        describe_action(action, request.language, names),
        describe_trigger(trigger, request.language, names),
    )
    step = _rule(replace(request, text=""), trigger, action, house)
    remark = standing(trigger, house, request.now.time(), request.language)
    question = request.say("devices.offer_off", action=doing, condition=condition)
    return Offer(question=question, step=step.model_copy(update={"remarks": [remark]}))
