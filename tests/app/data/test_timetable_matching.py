import pytest

SALES = """service,cabin,departure_date,days_before,cumulative_sales
    G1,economy,2024-03-13,3,5
    G2,economy,2024-03-13,3,6
    G2,first,2024-03-13,3,2"""
TIMETABLE = """service,departure_date,cabin,stops,capacity
    G1,2024-03-13,economy,A>B,160
    G2,2024-03-13,economy,A>B,160
    G2,2024-03-13,first,A>B,20"""
CHANGE = "service,departure_date,cabin,capacity,status\n"


@pytest.fixture
def api(api):
    api.load("timetable", TIMETABLE)
    api.load("sales", SALES)
    return api


def test_a_capacity_without_a_cabin_is_that_of_the_only_cabin(api):
    assert api.load("timetable", "service,departure_date,capacity\nG1,2024-03-13,100")["changed"] == 1
    assert api.rows("timetable", "cabin capacity", service="G1") == ["economy 100"]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("G2,2024-03-13,,100,", "has seats for each of “economy” and “first”"),
        ("G 01,2024-03-13,,100,", "Did you mean “G1”?"),
        ("G11,2024-03-13,,,cancelled", "neither sold nor listed, so its rows would change nothing. Did you mean “G1”?"),
        ("G1,2024-03-13,Y,100,", "has no cabin “Y”: it has “economy”"),
        ("G1,2024-03-13,Economy Class,,cancelled", "has no cabin “Economy Class”"),
    ],
)
def test_a_change_that_matches_nothing_is_refused(api, client, row, cause):
    assert cause in client.post("/v1/timetable", content=CHANGE + row).json()["detail"]
    assert api.export("timetable").height == 3


def test_new_services_and_cabins_are_listed_with_a_note(api):
    report = api.load("timetable", CHANGE + "G3,2024-03-13,,90,\nG1,2024-03-13,first,9,\nG1,2024-03-13,economy,150,")
    assert (report["new"], report["changed"]) == (2, 1)
    assert "“G3” was neither sold nor listed" in str(report["notes"])
    assert "has no cabin “first”" in str(report["notes"])
