"""Exporting and deleting over HTTP."""

import io

import openpyxl
import pytest

ROWS = [
    {"service": service, "departure_date": day, "passenger_id": "110000000000000123", "fare": 10, "D-0": 5}
    for service in ("=G7", "京沪")
    for day in ("2024-03-13", "2024-03-14")
]


@pytest.mark.parametrize("data", ["sales", "trips"])
def test_export_and_delete_by_series_and_date(client, data):
    path = f"/v1/{data}"
    assert len(client.get(path).text.splitlines()) == 1
    client.post(path, json=ROWS).raise_for_status()
    assert client.get(path).content.startswith(b"\xef\xbb\xbf")  # without it Excel garbles Chinese
    assert client.get(path, params={"service": "=g7"}).text.count("'=G7") == 2

    for unsafe in ({}, {"servce": "京沪", "departure_from": "2024-03-01"}):
        assert client.delete(path, params=unsafe).status_code == 422
    assert client.delete(path, params={"service": "%"}).json()["deleted"] == 0
    assert client.delete(path, params={"service": "京沪", "departure_from": "2024-03-14"}).json()["deleted"] == 1
    assert client.delete(path, params={"departure_to": "2024-03-13"}).json()["deleted"] == 2
    assert [",'=G7," in f",{line}" and "2024-03-14" in line for line in client.get(path).text.splitlines()] == [
        False,
        True,
    ]


def test_a_workbook_holds_ids_and_formulas_as_text(client):
    client.post("/v1/trips", json=ROWS[:1]).raise_for_status()
    sheet = openpyxl.load_workbook(io.BytesIO(client.get("/v1/trips?format=xlsx").content)).active
    assert [(sheet[cell].value, sheet[cell].data_type) for cell in ("A2", "E2")] == [
        ("110000000000000123", "s"),
        ("=G7", "s"),
    ]
