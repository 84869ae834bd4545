"""Frames as HTTP downloads."""

import os
import tempfile
from collections.abc import Iterator
from typing import IO, Any
from urllib.parse import quote

from starlette.responses import StreamingResponse

from paxcast.files.exports.files import Format, Frames, render

MEDIA_TYPES: dict[Format, str] = {
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
FILE_CONTENT: dict[str, Any] = {media_type: {} for media_type in MEDIA_TYPES.values()}
"""For a route's `responses={200: {"content": ...}}`."""


def download(frames: Frames, name: str, file_format: Format) -> StreamingResponse:
    """`frames` as the attachment `name`.csv or .xlsx.

    The file is finished before this returns, so a slow client holds no connection to the database, and a failure is
    an error instead of a file cut short.
    """
    body = tempfile.TemporaryFile()  # noqa: SIM115 - closed when it has been sent
    try:
        render(frames, file_format, body)
    except BaseException:
        body.close()
        raise
    headers = {
        "Content-Disposition": f'attachment; filename="{quote(name)}.{file_format}"',
        "Content-Length": str(os.fstat(body.fileno()).st_size - body.tell()),
    }
    return StreamingResponse(_chunks(body), headers=headers, media_type=MEDIA_TYPES[file_format])


def _chunks(body: IO[bytes]) -> Iterator[bytes]:
    with body:
        while chunk := body.read(1 << 20):
            yield chunk
