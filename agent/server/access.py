"""What routes ask for: the parts, and a caller with enough rights."""

from typing import Annotated

from fastapi import Depends, Request

from agent.core.caller import Caller
from agent.core.errors import ForbiddenError
from agent.daemon.parts import Hearth


async def _parts(request: Request) -> Hearth:
    hearth: Hearth = request.app.state.hearth
    return hearth


async def _anyone(request: Request) -> Caller:
    caller: Caller = request.state.caller
    return caller


Parts = Annotated[Hearth, Depends(_parts)]
Anyone = Annotated[Caller, Depends(_anyone)]


async def _talker(caller: Anyone) -> Caller:
    if caller.role == "run":
        raise ForbiddenError(f"The token {caller.token_name!r} can only start and read the task {caller.task_id!r}.")
    return caller


Talker = Annotated[Caller, Depends(_talker)]


async def admin_only(caller: Talker) -> Caller:
    if caller.role != "admin":
        raise ForbiddenError(f"This needs an admin token, and {caller.token_name!r} is a chat token.")
    return caller


Admin = Annotated[Caller, Depends(admin_only)]


def check_reads(caller: Caller, task_id: str) -> None:
    """A task's full definition and output can hold secrets, so a chat token asks about tasks in chat."""
    if caller.role != "admin" and caller.task_id != task_id:
        raise ForbiddenError(f"The token {caller.token_name!r} may not use this task through the REST API.")
