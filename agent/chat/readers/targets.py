"""From the tasks that some words fit to those that an order applies to."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from agent.chat.knowledge import Knowledge
from agent.chat.readers.picking import Selector, matching, one_of
from agent.chat.request import Request
from agent.chat.steps import Edit
from agent.chat.timing import answered, question_about
from agent.core.errors import HearthError
from agent.core.task import Task
from agent.language.times.compose import end_of
from agent.language.times.hours import TimeError
from agent.language.times.when import When

ORDER_FILLER = (
    r"\b(?:back on|on hold|off|again|once more|right away|for now|me|doing|running|run|the next run|time|for a while"
    r"|instead|with)\b|一[下次遍]|[先请把将给掉了吧]|暂时|手动"
)


class NoSuchTaskError(HearthError):
    pass


def targets(
    selector: Selector, tasks: list[Task], request: Request, knowledge: Knowledge
) -> tuple[list[Task], bool] | None:
    """The tasks meant, and whether to confirm. None if the words seem not to be about a task at all."""
    match = matching(selector, tasks, request, knowledge)
    if (match.is_loose or not match.tasks) and (listed := _listed(selector, tasks, request, knowledge)):
        return listed, False
    is_about_tasks = selector.has_noun or not selector.is_described
    if not match.tasks or (match.is_loose and not is_about_tasks):
        if not is_about_tasks and not selector.words.find(r"\b(?:meeting|appointment|party|date)s?\b|会议|预约"):
            return None
        raise NoSuchTaskError(request.say("ask.no_such_task"))
    chosen = match.tasks if selector.is_all else one_of(match.tasks, request, knowledge)
    # After talk with the assistant, "delete it" may be about a poem.
    return chosen, match.is_loose or (request.follows_talk and selector.is_empty)


def _listed(selector: Selector, tasks: list[Task], request: Request, knowledge: Knowledge) -> list[Task]:
    """As in "the bins and dentist reminders", if each name fits just one task."""
    names = [selector.words.slice(*name.span(1)) for name in selector.words.find_all(r"(.+?)(?:\band\b|[,和与跟、]|$)")]
    found = [
        matching(replace(selector, words=name), tasks, replace(request, focus=()), knowledge) for name in names if name
    ]
    is_exact = len(found) > 1 and all(len(match.tasks) == 1 and not match.is_loose for match in found)
    return [match.tasks[0] for match in found] if is_exact else []


def edit(
    chosen: tuple[list[Task], bool],
    patch_for: Callable[[Task], dict[str, Any]],
    request: Request,
    *,
    confirm: bool = False,
) -> Edit:
    tasks, is_loose = chosen
    doubts = [request.say("ask.closest")] if is_loose else []
    return Edit(patches={task.id: patch_for(task) for task in tasks}, confirm=confirm or is_loose, doubts=doubts)


def live(knowledge: Knowledge) -> list[Task]:
    return [task for task in knowledge.tasks.all() if task.is_live]


def end_on(end: When, chosen: tuple[list[Task], bool], request: Request) -> Edit:
    try:
        until = end_of(answered(request, [end])[0], request.now)
        if until < request.now:
            raise TimeError("past")
    except TimeError as error:
        raise question_about(request, error) from error
    return edit(chosen, lambda _: {"until": until}, request)
