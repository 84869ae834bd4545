"""Errors as RFC 9457 problem documents."""

from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import Response
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from paxcast.platform.errors import Invalid, Refusal, Unavailable, invalid_fields
from paxcast.platform.store.database import OUTAGES
from paxcast_models.errors import PaxcastError, Remedy

MEDIA_TYPE = "application/problem+json"

_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    408: {"Connection": "close"},
    429: {"Retry-After": "30"},
    503: {"Retry-After": "2"},
}
_MEANINGS = {
    401: "The key is missing, unknown, revoked or expired.",
    403: "The key's role does not allow this.",
    404: "There is no such thing.",
    408: "The body stopped arriving.",
    409: "The store is not ready for this, as when no model is trained.",
    413: "The request is past a limit.",
    422: "The request, or the data that it needs, is faulty.",
    429: "Too much work is waiting already. Try again after `Retry-After` seconds.",
    503: "The service is overloaded, has lost its database or has a full disk. Try again after `Retry-After` seconds.",
}


class Problem(BaseModel):
    type: str = "about:blank"
    title: str = Field(examples=["Unprocessable Entity"])
    status: int = Field(examples=[422])
    detail: str = Field(examples=["level: Input should be less than 1"])
    errors: list[dict[str, Any]] = Field([], description="The faults one by one, where there may be several.")
    remedies: list[Remedy] = Field([], description="What would put it right. `detail` ends with the same in words.")


DECLARED: dict[int | str, dict[str, Any]] = {
    status: {"description": meaning, "content": {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}}
    for status, meaning in _MEANINGS.items()
}
DECLARED[400] = {"description": "Not valid HTTP, as when the URL is longer than 64 KiB.", "content": {"text/plain": {}}}


def problem(
    status: int, detail: str, errors: Sequence[Mapping[str, object]] = (), remedies: Sequence[Remedy] = ()
) -> Response:
    title, faults = HTTPStatus(status).phrase, list(map(dict, errors))
    document = Problem(title=title, status=status, detail=detail, errors=faults, remedies=list(remedies))
    return Response(document.model_dump_json(), status, _HEADERS.get(status), MEDIA_TYPE)


EXPLAINED = (PaxcastError, RequestValidationError, HTTPException, *OUTAGES)


def as_refusal(error: Exception) -> Refusal:
    """What to tell the user about one of the `EXPLAINED` errors."""
    match error:
        case Refusal():
            return error
        case RequestValidationError(body=bytes()):
            return Invalid("Send the body as JSON, with the header Content-Type: application/json.")
        case RequestValidationError():
            return invalid_fields([fault | {"loc": fault["loc"][1:] or fault["loc"]} for fault in error.errors()])
        case HTTPException(status_code=400):
            return Invalid("The body could not be read: it is malformed or nested too deeply.")
        case HTTPException():
            refusal = Refusal(error.detail)
            refusal.status = error.status_code
            return refusal
        case PaxcastError():
            return Invalid(error.message, *error.remedies, field=error.field)
    return Unavailable("The database is unavailable or busy. Try again shortly.")


def install(app: FastAPI) -> None:
    async def explain(request: Request, error: Exception) -> Response:
        refusal = as_refusal(error)
        response = problem(refusal.status, str(refusal), refusal.errors, refusal.remedies)
        if isinstance(error, HTTPException):
            response.headers.update(error.headers or {})
        return response

    for kind in EXPLAINED:
        app.add_exception_handler(kind, explain)
