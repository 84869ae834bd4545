"""Slow work in requests: shared, bounded, and done with no connection held."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from paxcast.platform.errors import Invalid
from paxcast.platform.http.routing import Db, api_router
from paxcast.platform.store import costly, revisions
from tests.conftest import until


@pytest.fixture
def slow(client):
    """A route whose work waits for `slow.release`, and notes each day that it works out in `slow.computed`."""
    router = api_router("slow")
    router.release, router.computed = threading.Event(), []

    @router.get("/slow/{day}")
    def answer(day: int, db: Db) -> int:
        def compute(db):
            if day < 0:
                raise Invalid("There is no such day.")
            assert day == 0 or router.release.wait(60)
            router.computed.append(day)
            return day * 10

        with db.read() as conn:
            return costly.result(conn, ("day", day), revisions.stamp(conn, "sales"), compute, past=day != 0)

    client.app.include_router(router)
    yield router
    router.release.set()


def waiting(client):
    return client.app.state.capacity._waiting_for_costly[True]


def test_callers_share_one_computation_and_hold_no_connection(client, db, slow):
    with ThreadPoolExecutor(30) as pool:
        answers = [pool.submit(client.get, f"/slow/{1 + caller % costly.MAX_QUEUED}") for caller in range(30)]
        until(lambda: waiting(client) == 30)
        assert db._reader.pool.checkedout() == 0
        refused = client.get("/slow/99")
        assert (refused.status_code, refused.headers["Retry-After"]) == (429, "30")
        assert (client.get("/readyz").status_code, client.get("/slow/0").json()) == (200, 0)
        slow.release.set()
    assert [answer.result().json() for answer in answers[:5]] == [10, 20, 30, 40, 10]
    assert [client.get(f"/slow/{day}").json() for day in (1, 2, 3, 4)] == [10, 20, 30, 40]
    assert sorted(slow.computed) == [0, 1, 2, 3, 4]


def test_data_that_arrives_meanwhile_outdates_the_result_but_not_the_request(client, db, slow):
    with ThreadPoolExecutor(1) as pool:
        answer = pool.submit(client.get, "/slow/1")
        until(lambda: waiting(client))
        with db.write() as conn:
            revisions.bump(conn, "sales")
        slow.release.set()
    assert (answer.result().json(), slow.computed) == (10, [1])
    assert (client.get("/slow/1").json(), slow.computed) == (10, [1, 1])


def test_the_past_never_displaces_the_usual_result(client, slow):
    slow.release.set()
    days = [0, *range(1, costly.KEPT + 2)]
    for day in [*days, 0, 1]:
        client.get(f"/slow/{day}").raise_for_status()
    assert slow.computed == [*days, 1]


def test_a_refusal_reaches_the_caller(client, slow):
    assert client.get("/slow/-1").json()["detail"] == "There is no such day."


def test_outside_a_request_it_computes_in_place(db):
    with db.read() as conn:
        assert [costly.result(conn, "x", 1, lambda db, n=n: n, past=True) for n in (None, 2)] == [None, None]
