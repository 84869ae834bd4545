"""Forms and filters into the request models that the API takes."""

from typing import Any, get_origin
from urllib.parse import urlsplit

from fastapi import Depends, Request
from fastapi.responses import RedirectResponse
from pydantic import BaseModel, ValidationError

from paxcast.entry.console import wording


def filled(model: type[BaseModel], **defaults: object) -> Any:
    """A dependency: `model` from a form, or from a GET's query. An empty field is left out.

    A list takes an item from each line of each field of its name. A `remedy` field, which the buttons of a refusal
    send, holds `name=value` and has the last word.
    """

    async def read(request: Request) -> BaseModel:
        fields = await request.form() if request.method == "POST" else request.query_params
        given = [(name, text) for name, text in fields.multi_items() if isinstance(text, str) and text]
        given += [text.partition("=")[::2] for name, text in given if name == "remedy"]
        values = dict(defaults)
        for wanted, field in model.model_fields.items():
            texts = [text for name, text in given if name == wanted]
            if texts and get_origin(field.annotation) is list:
                values[wanted] = [line.strip() for line in "\n".join(texts).splitlines() if line.strip()]
            elif texts:
                values[wanted] = texts[-1]
        try:
            return model.model_validate(values)
        except ValidationError as error:
            raise wording.invalid(error.errors()) from None

    return Depends(read)


def back(request: Request) -> RedirectResponse:
    """To the page that a form was sent from, with its filters."""
    return RedirectResponse(
        own_page(urlsplit(request.headers.get("referer", ""))._replace(scheme="", netloc="").geturl()), 303
    )


def own_page(wanted: str) -> str:
    """`wanted` if it is a page of the console, so that no link can send a visitor on to another site."""
    return wanted if wanted.startswith(("/console/", "/console?")) else "/console"
