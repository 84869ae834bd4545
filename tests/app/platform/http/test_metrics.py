from datetime import timedelta

from prometheus_client.parser import text_string_to_metric_families

from paxcast.data.sales import service as sales
from paxcast.platform import clock
from paxcast_models.simulation import simulate_sales
from tests.conftest import run_queued


def test_metrics_cover_latency_jobs_models_and_data(client, db):
    with db.write() as conn:
        sales.merge(conn, simulate_sales(series=1, days=120, end=clock.today() - timedelta(3)))
    client.post("/v1/admin/training-jobs", json={"kind": "forecasts"})
    run_queued(db)
    families = text_string_to_metric_families(client.get("/metrics").text)
    samples = {(sample.name, *sample.labels.values()): sample.value for family in families for sample in family.samples}
    assert samples["paxcast_request_seconds_count", "/v1/admin/training-jobs", "202"] >= 1
    assert samples["paxcast_jobs", "forecasts", "succeeded"] == 1
    assert samples["paxcast_model_age_seconds", "forecasts"] >= 0
    assert samples["paxcast_data_age_days", "sales"] == 3
    assert ("paxcast_data_age_days", "trips") not in samples
