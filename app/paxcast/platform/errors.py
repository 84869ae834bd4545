"""What can go wrong with a request. HTTP answers with `status`."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from paxcast_models.errors import PaxcastError, Remedy

M = TypeVar("M", bound=BaseModel)


class Refusal(PaxcastError):
    """A request that was not carried out. `errors` itemises the faults for programs."""

    status = 400

    def __init__(
        self, message: str, *remedies: Remedy, field: str | None = None, errors: Sequence[Mapping[str, object]] = ()
    ) -> None:
        super().__init__(message, *remedies, field=field)
        self.errors = errors or ([{"field": field, "message": message}] if field else [])


class Unauthorized(Refusal):
    status = 401


class Forbidden(Refusal):
    status = 403


class NotFound(Refusal):
    status = 404


class TimedOut(Refusal):
    status = 408


class Conflict(Refusal):
    """The request is sound, but the store is not in a state to serve it, such as having no model yet."""

    status = 409


class TooLarge(Refusal):
    status = 413


class Invalid(Refusal):
    status = 422


class TooMany(Refusal):
    status = 429


class Unavailable(Refusal):
    status = 503


def validated(model: type[M], values: Mapping[str, object]) -> M:
    try:
        return model.model_validate(dict(values))
    except ValidationError as error:
        raise invalid_fields(error.errors()) from None


def invalid_fields(faults: Iterable[Mapping[str, Any]]) -> Invalid:
    """Pydantic's findings in plain form. The values are left out: they can be huge, or a passenger's."""
    errors = [
        {"field": ".".join(map(str, fault["loc"])), "message": fault["msg"].removeprefix("Value error, ")}
        for fault in islice(faults, 50)
    ]
    text = "; ".join(": ".join(filter(None, error.values())) for error in errors[:5])
    return Invalid(text, errors=errors)
