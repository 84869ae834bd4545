"""A browser without a screen: it keeps cookies, and sends forms with their token."""

import re

import pytest
from fastapi.testclient import TestClient

from paxcast.entry.api import create_app
from tests.app.entry.console.reading import Forms
from tests.conftest import ADMIN_KEY


class Visitor(TestClient):
    def sign_in(self, key=ADMIN_KEY):
        answer = self.post("/console/sign-in", data={"key": key})
        self.form_token = re.search(r'name="form_token" value="(\w+)"', answer.text)[1]
        return self

    def submit(self, path, files=None, **fields):
        return self.post(path, data={"form_token": self.form_token, **fields}, files=files)

    def press(self, page, text, files=None, **typed):
        """Send the form of the first button that starts with `text`, as `page` showed it but for what is `typed`."""
        found = Forms(page)
        button = next(button for button in found.buttons if button["text"].startswith(text))
        form = found.forms[button["form"]]
        fields = form["fields"] | typed | ({button["name"]: button["value"]} if "name" in button else {})
        path, headers = button.get("formaction") or form.get("action") or page.url.path, {"Referer": str(page.url)}
        if button.get("formmethod", form.get("method")) == "post":
            return self.post(path, data=fields, files=files, headers=headers)
        return self.get(path, params=fields)


@pytest.fixture
def visitor(db):
    with Visitor(create_app(db, ADMIN_KEY)) as browser:
        yield browser


@pytest.fixture
def admin(visitor):
    return visitor.sign_in()
