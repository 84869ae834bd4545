import polars as pl
import pytest

from tests.app.steady import curves

NAMES = {"origin": "A", "destination": "B", "cabin": "economy", "fare_class": "Y"}
FEED = curves(until=1).with_columns(**{field: pl.lit(name) for field, name in NAMES.items()}).drop("capacity")
PAST, NIGHT = FEED.filter(pl.col("seen").is_between(-3, 0)).drop("seen"), FEED.filter(seen=1).drop("seen")


def named(frame, **names):
    return frame.with_columns(**{field: pl.lit(name) for field, name in names.items()})


@pytest.mark.parametrize(
    ("stored", "sent", "cause", "remedy"),
    [
        (PAST, NIGHT.drop("cabin"), "with no cabin", "set=cabin=economy"),
        (PAST, NIGHT.drop("origin", "destination"), "with no origin and no destination", "set=origin=A"),
        (PAST, NIGHT.drop("service"), "with no service", "set=service=G1"),
        (PAST.drop("cabin"), NIGHT, "with an added cabin", "map=COLUMN="),
        (PAST, named(NIGHT, cabin="Eco"), "with another cabin", "cabin=Eco=economy"),
        (PAST, named(PAST, origin="Ay"), "with another origin", "its origin as it is stored"),
    ],
)
def test_stored_tickets_under_other_names_are_refused(api, client, stored, sent, cause, remedy):
    api.load("sales", stored)
    answer = client.post("/v1/sales", content=sent.write_csv())
    assert answer.is_client_error
    assert cause in answer.text
    assert remedy in answer.text
    assert api.export("sales").height == stored.height


def test_the_remedies_and_series_that_are_really_new_import(api):
    api.load("sales", PAST)
    fewer = NIGHT.with_columns(pl.col("cumulative_sales") // 2)
    for new in (named(fewer, cabin="first"), named(fewer, destination="C"), named(NIGHT, service="G2")):
        assert api.load("sales", new)["new"] == NIGHT.height
    assert api.load("sales", NIGHT.drop("cabin"), set="cabin=economy")["new"] == NIGHT.height
    assert api.load("sales", named(NIGHT, cabin="Eco"), cabin="Eco=economy")["unchanged"] == NIGHT.height
    assert api.load("sales", pl.concat([NIGHT, named(NIGHT, cabin="quiet")]))["new"] == NIGHT.height
