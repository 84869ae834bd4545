"""Uploads, undo and the calendar."""

import re

from paxcast.revenue.forecasts.schemas import TrainForecasts
from tests.app.entry.console.reading import complaints, text
from tests.app.steady import curves, day, store
from tests.conftest import run_job

PAGE = "/console/data"


def csv(content, name="sales.csv", encoding="utf-8"):
    return {"file": (name, content.encode(encoding))}


def one_figure(sold):
    return csv(f"service,departure_date,days_before,cumulative_sales\nG1,2025-07-03,3,{sold}\n", f"{sold}.csv")


def stored(client):
    return [row["service"] for row in client.get("/v1/series").json()["results"]]


def test_a_preview_shows_what_would_be_stored_and_stores_nothing(admin, client):
    file = csv("Linie,日期,提前天数,已售\n<i x=,2025-07-03,3,12\n", "<i x=销售.csv", "gb18030")
    options = {"kind": "sales", "map": "Linie=service", "set": "origin=A\r\n\r\ndestination=B"}
    preview = admin.press(admin.get(PAGE), "Preview", file, **options)
    assert "Preview of <i x=销售.csv. 1 row read. Observations: 1 new" in text(preview)
    assert "1 series <i x= A B Departing Thu 3 Jul 2025 to Thu 3 Jul 2025" in text(preview)
    assert "已售 12 ✓ Seats sold so far" in text(preview)
    assert stored(client) == []
    assert "Imported" in text(admin.press(preview, "Import", file, kind="sales"))
    assert stored(client) == ["<i x="]


def test_a_preview_shows_what_it_would_overwrite_and_only_that_import_is_undone(admin, client):
    first = admin.submit(PAGE, one_figure(12), kind="sales")
    preview = admin.press(first, "Preview", one_figure(15), kind="sales")
    assert "Stored In this file G1 Thu 3 Jul 2025 3 12 15" in text(preview)
    second = admin.press(preview, "Import", one_figure(15), kind="sales")

    assert "Nothing was undone" in text(admin.press(first, "Undo"), 409)
    assert "can be undone is the import of sales (12.csv)" in text(admin.press(second, "Undo"))
    assert "Nothing was undone" in text(admin.press(second, "Undo"), 409)
    assert stored(client) == ["G1"]
    assert "15.csv Undone" in text(admin.get(PAGE))


def test_a_refusal_offers_its_remedies_and_the_columns_to_pick_from(admin):
    file = csv("departure_date,days_before,cumulative_sales\n2025-07-03,3,<i x=\n2025-07-03,4,1\n")
    refused = admin.press(admin.get(PAGE), "Preview", file, kind="sales")
    assert "row 2, column cumulative_sales: “<i x=”" in text(refused, 422)
    assert 'aria-label="Read days_before as"' in refused.text
    [remedy] = re.findall('data-remedy="(.*?)"', refused.text)
    assert "2 cumulative_sales <i x=" in text(admin.press(refused, "Preview again", file, kind="sales", remedy=remedy))


def test_a_saved_profile_is_not_replaced_without_a_question(admin):
    admin.submit(PAGE, one_figure(12), kind="sales", set="cabin=first", save_profile="Nightly")
    asked = admin.submit(PAGE, one_figure(12), kind="sales", set="cabin=second", save_profile="Nightly")
    assert (asked.status_code, list(complaints(asked))) == (409, ["save_profile"])
    assert 'data-remedy="replace_profile=true"' in asked.text


def test_the_calendar_is_edited_and_asks_for_training(admin, client, db):
    store(db, curves())
    run_job(db, TrainForecasts())
    before = admin.get(PAGE)
    page = admin.press(before, "Set", country="cn")
    assert "has meanwhile been set to CN" in text(admin.press(before, "Set", country="US"), 409)
    assert "The calendar has changed since version 1 was trained. Train again" in text(page)

    event = {"name": "<i x=", "first_day": day(3), "last_day": day(4), "excluded": "true"}
    assert list(complaints(admin.press(page, "Add event", **event | {"last_day": day(2)}))) == ["last_day"]
    page = admin.press(page, "Add event", **event)
    assert "<i x= Thu 3 Jul 2025 Fri 4 Jul 2025 Left out of learning" in text(page)
    assert admin.press(page, "Add event", **event).status_code == 409
    admin.press(admin.press(page, "Remove"), "Set", country="")
    assert client.get("/v1/calendar").json() == {"country": None, "events": []}
