"""Who may call what."""

import re
from datetime import timedelta

import pytest
from sqlalchemy import select, update

from paxcast.platform import clock
from paxcast.platform.auth import keys
from paxcast.platform.auth.tables import api_keys

ROLES = ["read", "write", "admin"]
PUBLIC = {"/healthz", "/readyz"}
READING_POSTS = {"/v1/passengers/classify"}


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def make_key(client, role, **more):
    made = client.post("/v1/admin/keys", json={"name": role, "role": role, **more})
    assert made.status_code == 201
    return made.json()


def operations(client):
    for path, methods in client.get("/openapi.json").json()["paths"].items():
        for method, operation in methods.items():
            if path not in PUBLIC:
                yield method.upper(), path, operation


def test_every_route_against_no_key_a_revoked_key_and_each_role(client):
    made = {role: make_key(client, role)["key"] for role in ROLES}
    revoked = make_key(client, "admin")
    assert client.get("/v1/admin/keys", headers=bearer(revoked["key"])).status_code == 200
    client.delete(f"/v1/admin/keys/{revoked['id']}")
    del client.headers["Authorization"]

    for method, path, operation in operations(client):
        needed, url = operation["x-role"], re.sub(r"{.*?}", "999", path)
        assert needed == "admin" or "/admin/" not in path
        assert needed != "read" or method == "GET" or path in READING_POSTS
        for headers in ({}, bearer(revoked["key"]), bearer("wrong"), bearer(""), {"Authorization": made["admin"]}):
            assert client.request(method, url, headers=headers).status_code == 401, (method, path)
        for role, key in made.items():
            status = client.request(method, url, headers=bearer(key)).status_code
            assert (status == 403) == (ROLES.index(role) < ROLES.index(needed)), (method, path, role)
            assert status != 401
            assert status < 500, (method, path)


def test_a_key_is_checked_before_the_body_is_read(client):
    read = []

    def body():
        read.append(True)
        yield b"{}"

    for method, path, operation in operations(client):
        if "requestBody" in operation:
            answer = client.request(method, re.sub(r"{.*?}", "1", path), content=body(), headers=bearer("wrong"))
            assert (answer.status_code, read) == (401, [])


def test_only_a_hash_of_a_key_is_stored(client, db):
    secret = make_key(client, "read")["key"]
    with db.read() as conn:
        stored = str(conn.execute(select(api_keys)).all())
    assert keys.digest(secret) in stored
    assert secret not in stored + client.get("/v1/admin/keys").text + client.get("/v1/admin/audit-log").text


@pytest.mark.parametrize(("days_left", "status"), [(1, 200), (-1, 401)])
def test_keys_expire(client, db, days_left, status):
    made = make_key(client, "read", expires_in_days=30)
    assert made["expires_at"][:10] == str((clock.now() + timedelta(30)).date())
    with db.write() as conn:
        conn.execute(update(api_keys).values(expires_at=clock.now() + timedelta(days_left)))
    assert client.get("/v1/models", headers=bearer(made["key"])).status_code == status


def test_the_first_key_is_made_once_even_if_it_is_revoked(db):
    with db.write() as conn:
        first = keys.create_first(conn)
    keys.revoke(db, first.id)
    with db.write() as conn:
        assert (first.role, keys.create_first(conn)) == ("admin", None)


def test_admin_actions_are_credited_to_their_key(client, cli):
    admin = make_key(client, "admin")
    client.put("/v1/calendar/country", json={"country": "gb"}, headers=bearer(admin["key"]))
    cli("keys", "revoke", admin["id"])
    log = client.get("/v1/admin/audit-log").json()["results"]
    assert [(entry["actor"], entry["action"]) for entry in log] == [
        ("command line", "key revoked"),
        (f"admin (key {admin['id']})", "country set"),
        ("configured admin key", "key created"),
    ]
