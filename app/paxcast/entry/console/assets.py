"""The stylesheets and the script. Nothing is loaded from another host."""

import zlib
from functools import cache
from pathlib import Path

from fastapi import APIRouter
from fastapi.responses import FileResponse

from paxcast.platform.errors import NotFound

router = APIRouter(include_in_schema=False)

_MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


@cache
def _files() -> dict[str, Path]:
    return {path.name: path for path in Path(__file__).with_name("static").iterdir()}


@cache
def address(name: str) -> str:
    """It changes with the file's contents, so browsers may keep the file for good."""
    return f"/console/static/{name}?v={zlib.crc32(_files()[name].read_bytes()):x}"


@router.get("/console/static/{name}")
def read_asset(name: str) -> FileResponse:
    if (path := _files().get(name)) is None:
        raise NotFound("There is no such file.")
    headers = {"Cache-Control": "max-age=31536000, immutable"}
    return FileResponse(path, headers=headers, media_type=_MEDIA_TYPES[path.suffix])
