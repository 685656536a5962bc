"""Errors whose message is meant for the user."""

from pydantic import ValidationError

_PLAINER = {
    "Extra inputs are not permitted": "unknown field",
    "Unable to extract tag using discriminator 'type'": "needs a `type`",
    r"String should match pattern '^\w[\w.-]*$'": "use only letters, digits, `_`, `.` and `-`",
}


class HearthError(Exception):
    """Something the user can fix. The message names the cause."""


class NotFoundError(HearthError):
    pass


class ConflictError(HearthError):
    """The request is sound, but the present state does not allow it."""


class ForbiddenError(HearthError):
    pass


class BusyError(HearthError):
    """A bounded queue is full; the same request may work later."""


class UnavailableError(HearthError):
    """A part that the request needs is off, broken or out of reach."""


def explain(error: ValidationError) -> str:
    """Name each bad field and its cause. The values are left out, as they may be secrets."""
    return "; ".join(explain_problem(problem["loc"], problem["msg"]) for problem in error.errors())


def explain_problem(location: tuple[int | str, ...], message: str) -> str:
    cause = _PLAINER.get(message) or message.removeprefix("Value error, ")
    if cause.startswith("Input should be a valid datetime"):
        cause = "give a valid date and time, such as 2027-01-08T15:00"
    return f"{'.'.join(map(str, location))}: {cause}" if location else cause
