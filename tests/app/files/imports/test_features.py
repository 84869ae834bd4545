from paxcast.data.features import rows

MEMBERS = """
    MEMBER_NO,FFP_DATE,LOAD_TIME,FLIGHT_COUNT,SUM_YR_1,SUM_YR_2,LAST_TO_END,AGE,avg_discount
    017,2015/01/20,2023/03/31,12,4000,2500,40,52,0.8
    018,2016/07/02,2023/03/31,3,,900,200,,0.5
    """
PLAIN = "passenger_id,days_since_last_trip,trips,spend\n"


def test_a_member_table_is_stored_and_says_what_training_needs(store):
    report = store.load("features", MEMBERS)
    with store.db.read() as conn:
        stored = rows.of(conn, ["017", "018"])
    assert stored.select("trips", "spend", "recent_spend", "days_since_last_trip", "age").rows() == [
        (12, 6500, 2500, 40, 52)
    ]
    assert (sum(report.ignored.values()), "a second date" in report.notes[0]) == (1, True)
    assert not store.load("features", MEMBERS.replace("2023/", "2021/")).notes


def test_rows_need_a_date_and_pass_the_validator(store, client):
    assert "set=as_of=" in str(store.refusal("features", f"{PLAIN}a,1,2,30"))
    refusal = store.refusal("features", f"{PLAIN}a,-1,2,30", set=["as_of=2024-03-13"])
    assert "row 2, column days_since_last_trip: “-1” is negative" in str(refusal)
    assert client.post("/v1/features?set=as_of=2024-03-13", content=f"{PLAIN}a,1,2,30").json()["new"] == 1
