import io
import re

import polars as pl
import pytest


class Api:
    """The stored data as a user of the HTTP interface sees it."""

    def __init__(self, client):
        self.client = client

    def load(self, kind, content, **options):
        """`content` is a frame, or CSV text that may be indented."""
        text = content.write_csv() if isinstance(content, pl.DataFrame) else re.sub(r"\n +", "\n", content).strip()
        answer = self.client.post(f"/v1/{kind}", content=text.encode(), params=options)
        assert answer.is_success, answer.text
        return answer.json()

    def export(self, data, **filters):
        text = self.client.get(f"/v1/{data}", params=filters).raise_for_status().content
        return pl.read_csv(io.BytesIO(text), infer_schema=False)

    def rows(self, data, columns, **filters):
        """Each stored row as the text of these columns, with - for nothing."""
        return [" ".join(row) for row in self.export(data, **filters).select(columns.split()).fill_null("-").rows()]

    def undo(self):
        return self.client.post("/v1/undo").raise_for_status().json()


@pytest.fixture
def api(client):
    return Api(client)
