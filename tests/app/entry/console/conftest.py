"""A browser without a screen: it keeps cookies, and sends forms with their token."""

import re

import pytest
from fastapi.testclient import TestClient

from paxcast.entry.api import create_app
from tests.conftest import ADMIN_KEY


class Visitor(TestClient):
    def sign_in(self, key=ADMIN_KEY):
        answer = self.post("/console/sign-in", data={"key": key})
        self.form_token = re.search(r'name="form_token" value="(\w+)"', answer.text)[1]
        return self

    def submit(self, path, files=None, **fields):
        return self.post(path, data={"form_token": self.form_token, **fields}, files=files)


@pytest.fixture
def visitor(db):
    with Visitor(create_app(db, ADMIN_KEY)) as browser:
        yield browser


@pytest.fixture
def admin(visitor):
    return visitor.sign_in()
