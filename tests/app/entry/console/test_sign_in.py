"""Sessions, roles and forged forms."""

import re

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import select

from paxcast.entry.api import create_app
from paxcast.entry.console import routes, sessions
from paxcast.entry.console.routing import COOKIE
from paxcast.entry.console.tables import console_sessions
from paxcast.platform import clock
from paxcast.platform.auth import keys
from tests.conftest import ADMIN_KEY

ROLES = ["read", "write", "admin"]


def make_key(client, role):
    return client.post("/v1/admin/keys", json={"name": role, "role": role}).json()


def is_signed_in(browser):
    return browser.get("/console/models").url.path == "/console/models"


def guarded_routes():
    for part in routes.GUARDED:
        for route in part.routes:
            yield next(iter(route.methods)), re.sub(r"{.*?}", "1", route.path)


def test_a_stranger_is_asked_to_sign_in_and_then_taken_where_they_were_going(visitor):
    assert visitor.get("/").url.path == visitor.get("/console/").url.path == "/console/sign-in"
    back = visitor.get("/console/departures?search=G1").url.params["back"]
    refused = visitor.post("/console/sign-in", data={"key": "a-wrong-key", "back": back})
    assert (refused.status_code, "a-wrong-key" in refused.text, dict(visitor.cookies)) == (401, False, {})
    landed = visitor.post("/console/sign-in", data={"key": ADMIN_KEY, "back": back})
    assert landed.url.raw_path == b"/console/departures?search=G1"


@pytest.mark.parametrize("back", ["https://example.invalid/console/", "//example.invalid", "/console.example.invalid"])
def test_signing_in_never_leads_to_another_site(visitor, back):
    answer = visitor.post("/console/sign-in", data={"key": ADMIN_KEY, "back": back}, follow_redirects=False)
    assert answer.headers["location"] == "/console"


def test_neither_the_cookie_nor_the_store_gives_the_key_away(visitor, db):
    answer = visitor.post("/console/sign-in", data={"key": ADMIN_KEY}, follow_redirects=False)
    cookie, token = answer.headers["set-cookie"], visitor.cookies[COOKIE]
    assert {"HttpOnly", "SameSite=lax", "Path=/console"} == set(cookie.split("; ")[1:])
    with db.read() as conn:
        stored = str(conn.execute(select(console_sessions)).all())
    assert token not in stored
    assert ADMIN_KEY not in cookie + stored
    assert keys.digest(ADMIN_KEY) not in cookie + stored
    assert visitor.get("/v1/models", headers={"Cookie": f"{COOKIE}={token}"}).status_code == 401


def test_the_cookie_is_secure_behind_tls(visitor):
    behind_tls = {"Origin": "https://testserver"}
    answer = visitor.post("/console/sign-in", data={"key": ADMIN_KEY}, headers=behind_tls, follow_redirects=False)
    assert "; Secure" in answer.headers["set-cookie"]


@pytest.mark.parametrize(("its_admin_key", "accepted"), [(ADMIN_KEY, True), ("a-new-key", False)])
def test_another_process_accepts_the_session_while_the_key_is_the_same(admin, db, its_admin_key, accepted):
    with TestClient(create_app(db, its_admin_key), cookies=dict(admin.cookies)) as elsewhere:
        assert is_signed_in(elsewhere) == accepted


def test_revoking_a_key_ends_its_sessions(visitor, client):
    key = make_key(client, "write")
    assert is_signed_in(visitor.sign_in(key["key"]))
    client.delete(f"/v1/admin/keys/{key['id']}")
    assert not is_signed_in(visitor)


def test_signing_out_ends_the_session_even_for_a_copy_of_the_cookie(admin):
    token = admin.cookies[COOKIE]
    admin.submit("/console/sign-out")
    admin.cookies.set(COOKIE, token)
    assert not is_signed_in(admin)


def test_sessions_and_links_expire(admin, db, monkeypatch):
    link, started = sessions.sign_in_path(db, ADMIN_KEY), clock.now()
    monkeypatch.setattr(clock, "now", lambda: started + sessions.SESSION_LIFE)
    assert not is_signed_in(admin)
    admin.cookies.clear()
    monkeypatch.setattr(clock, "now", lambda: started + sessions.TICKET_LIFE)
    assert admin.get(link).status_code == 401


def test_a_sign_in_link_works_once_and_is_no_session_itself(visitor, db):
    link = sessions.sign_in_path(db, ADMIN_KEY)
    visitor.cookies.set(COOKIE, link.partition("=")[2])
    assert not is_signed_in(visitor)
    visitor.cookies.clear()
    assert visitor.get(link).url.path == "/console"
    visitor.cookies.clear()
    assert "has been used" in visitor.get(link).text


def test_every_page_and_form_against_no_session_and_each_role(visitor, client):
    for method, path in guarded_routes():
        assert visitor.request(method, path).url.path == "/console/sign-in", path
    for role in ROLES:
        visitor.sign_in(make_key(client, role)["key"])
        for method, path in guarded_routes():
            if path != "/console/sign-out":
                needed = "admin" if "/admin/" in path else "read" if method == "GET" else "write"
                answer = visitor.get(path) if method == "GET" else visitor.submit(path)
                assert (answer.status_code == 403) == (ROLES.index(role) < ROLES.index(needed)), (role, path)
                assert answer.status_code < 500, path


def test_forms_need_their_own_sessions_token_and_site(admin):
    earlier = admin.form_token
    admin.sign_in()
    for method, path in guarded_routes():
        if method == "POST":
            for fields in ({}, {"form_token": earlier}, {"form_token": "票"}):
                assert admin.post(path, data=fields).status_code == 403, path
    for path in ("/console/sign-in", "/console/calendar/country"):
        fields = {"key": ADMIN_KEY, "form_token": admin.form_token}
        assert admin.post(path, data=fields, headers={"Sec-Fetch-Site": "same-site"}).status_code == 403


def test_pages_allow_only_our_own_scripts_and_are_not_cached(admin):
    for path in ("/console", "/console/sign-in", "/console/nowhere"):
        headers = admin.get(path).headers
        policy = dict(rule.split(" ", 1) for rule in headers["content-security-policy"].split("; "))
        assert (policy["default-src"], policy["script-src"], policy["frame-ancestors"]) == (
            "'none'",
            "'self'",
            "'none'",
        )
        assert headers["cache-control"] == "no-store"
