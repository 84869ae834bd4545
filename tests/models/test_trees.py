import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from paxcast_models import codec
from paxcast_models.trees import Trees


@pytest.fixture
def rows():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(2500, 4))
    x[:, 3] = rng.integers(0, 4, len(x))
    y = x[:, 0] * x[:, 1] + np.sin(x[:, 2]) + x[:, 3]
    missing = rng.random(len(x)) < 0.2
    x[missing, 1] = np.nan
    return x, y + 3 * missing


def test_stored_regressor_predicts_as_scikit_learn_does(rows):
    x, y = rows
    model = HistGradientBoostingRegressor(max_iter=15, max_leaf_nodes=32).fit(x, y)
    trees = codec.decode(codec.encode(Trees.of(model)), Trees)
    x[::7, 0] = np.nan  # never missing in training
    x[::5, 3] = 1.5  # exactly on a threshold
    np.testing.assert_allclose(trees.predict(x), model.predict(x), atol=1e-12)


def test_classifier_gives_log_odds(rows):
    x, y = rows
    model = HistGradientBoostingClassifier(max_iter=15).fit(x, y > 2)
    np.testing.assert_allclose(Trees.of(model).predict(x), model.decision_function(x), atol=1e-12)


def test_trees_without_a_split_give_the_baseline():
    x = np.zeros((30, 2))
    model = HistGradientBoostingRegressor(max_iter=3).fit(x, np.full(30, 4.0))
    assert Trees.of(model).predict(x[:2]).tolist() == [4, 4]


def test_the_private_attributes_that_are_read_still_hold_what_they_did(rows):
    model = HistGradientBoostingRegressor(max_iter=1, max_leaf_nodes=2).fit(*rows)
    ((predictor,),) = model._predictors
    read = {"is_leaf", "value", "left", "right", "feature_idx", "num_threshold", "missing_go_to_left"}
    assert read <= set(predictor.nodes.dtype.names)
    assert predictor.nodes["is_leaf"].tolist() == [0, 1, 1]
    assert model._baseline_prediction.item() == pytest.approx(rows[1].mean())
