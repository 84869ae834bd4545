import polars as pl

from tests.app.steady import curves, day, list_departures, store


def test_journeys_to_a_stop_that_is_dropped_are_cancelled(db, client):
    def running(offset):
        rows = client.get("/v1/forecasts", params={"departure_date": str(day(offset))}).json()["results"]
        return {row["origin"] + row["destination"]: row["status"] != "cancelled" for row in rows}

    list_departures(db, "G1", range(1, 21), stops="A>B>C", capacity=500)
    list_departures(db, "G1", [25], stops="A>B")
    pairs = [curves().with_columns(origin=pl.lit(a), destination=pl.lit(b)) for a, b in ("AB", "AC", "BC")]
    store(db, pl.concat(pairs))
    list_departures(db, "G1", [4], stops="A>B")
    assert running(4) == {"AB": True, "AC": False, "BC": False}
    assert running(5) == {"AB": True, "AC": True, "BC": True}
    assert running(25) == {"AB": True}
    assert client.get("/v1/legs", params={"departure_date": str(day(4))}).json()["total"] == 1
