"""Chromium, and the service on a loopback port."""

import os
import shutil
import socket
from threading import Thread

import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright

from paxcast.entry.api import create_app
from paxcast.entry.console.sessions import sign_in_path
from tests.conftest import ADMIN_KEY

PATIENCE = 20_000  # milliseconds


class Site:
    """It can be stopped, and started again at the same address."""

    def __init__(self, db):
        self.db, self.app, self.port = db, create_app(db, ADMIN_KEY), 0

    def start(self):
        listener = socket.create_server(("127.0.0.1", self.port))
        self.port = listener.getsockname()[1]
        self.server = uvicorn.Server(uvicorn.Config(self.app, log_config=None, ws="none"))
        self.thread = Thread(target=self.server.run, args=[[listener]])
        self.thread.start()

    def stop(self):
        self.server.should_exit = True
        self.thread.join()


@pytest.fixture(scope="module")
def browser():
    if (chromium := shutil.which("chromium")) is None:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("Chromium is not installed, so the console was not tried in a browser (apt-get install chromium).")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def site(db):
    running = Site(db)
    running.start()
    yield running
    running.stop()


@pytest.fixture
def origin(site):
    return f"http://127.0.0.1:{site.port}"


@pytest.fixture
def window(browser, origin):
    """It fails the test if a script fails, the security policy is broken, or anything is asked of another host."""
    context, faults = browser.new_context(base_url=origin, viewport={"width": 1280, "height": 800}), []
    context.set_default_timeout(PATIENCE)
    context.on("weberror", lambda raised: faults.append(raised.error.message))
    context.on("console", lambda message: "Security Policy" in message.text and faults.append(message.text))
    context.on("request", lambda asked: asked.url.startswith((f"{origin}/", "data:")) or faults.append(asked.url))
    yield context
    context.close()
    assert faults == []


@pytest.fixture
def page(window, db):
    """Signed in as the admin."""
    tab = window.new_page()
    tab.goto(sign_in_path(db, ADMIN_KEY))
    return tab
