"""The base class and field types of everything a user writes: tasks, config and requests."""

from collections.abc import Callable
from datetime import datetime
from functools import cache
from typing import Annotated, Any, Literal, Self
from zoneinfo import available_timezones

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

YEAR_SECONDS = 366 * 86400
LONGEST_TEXT = 20_000


def fold_case(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


class Strict(BaseModel):
    """Frozen, and refuses unknown fields so that a typo is never silently ignored."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, populate_by_name=True)

    @model_validator(mode="wrap")
    @classmethod
    def _read_as_written(cls, data: Any, validate: Callable[[Any], Self]) -> Self:
        if not isinstance(data, dict):
            return validate(data)
        folded = {fold_case(key): value for key, value in data.items()}
        if len(folded) < len(data):
            raise ValueError("a field is given twice, in different letter case")
        model = validate(folded)
        for name, value in folded.items():
            # Pydantic would read `keep_days: true` as one day.
            if isinstance(value, bool) and type(getattr(model, name, None)) in (int, float):
                raise ValueError(f"{name} needs a number, not {str(value).lower()}")
        return model


def fold_type(data: Any) -> Any:
    """A union picks its member by `type` before any member can fold the field names."""
    if not isinstance(data, dict):
        return data
    return dict(("type", fold_case(item[1])) if fold_case(item[0]) == "type" else item for item in data.items())


@cache
def _zone_names() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}


def zone_name(name: str) -> str:
    if (known := _zone_names().get(name.strip().lower())) is None:
        raise ValueError(f"unknown time zone {name!r}; use a name like Europe/Berlin or Asia/Shanghai")
    return known


def _storable(text: str) -> str:
    if "\0" in text:
        raise ValueError("must not contain a NUL character")
    if not text.strip():
        raise ValueError("must not be blank")
    return text


def _within_calendar(moment: datetime) -> datetime:
    if not 1970 < moment.year < 3000:
        raise ValueError("the year must be between 1971 and 2999")
    return moment


Language = Annotated[Literal["en", "zh"], BeforeValidator(fold_case)]
ZoneName = Annotated[str, AfterValidator(zone_name)]
Text = Annotated[str, Field(min_length=1, max_length=LONGEST_TEXT), AfterValidator(_storable)]
Label = Annotated[str, Field(min_length=1, max_length=200), AfterValidator(_storable)]
Moment = Annotated[datetime, AfterValidator(_within_calendar)]
Seconds = Annotated[float, Field(ge=0, le=YEAR_SECONDS)]
