"""RBM-GASA-BPNN as a scikit-learn classifier, for any table of numbers with two classes."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted, validate_data

from paxcast_models.passenger.features import Columns
from paxcast_models.passenger.network import StartingWeights
from paxcast_models.passenger.settings import PAPER_METHODS, Method, Preset, Settings
from paxcast_models.progress import silent

_ANY_NUMBERS = {"dtype": np.float64, "ensure_all_finite": "allow-nan"}


class RbmGasaBpnnClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A network whose starting weights come from an RBM and a genetic search with simulated annealing.

    After Xu, Liu and Lu (2019), DOI 10.16097/j.cnki.1009-6744.2019.04.016. Each column is cut into five levels, so it
    needs no scaling and may hold NaN. `method` may leave out steps, as in `rbm-bpnn`, and `preset="paper"` follows the
    paper to the letter. After `fit`, `convergence_` has the errors of the RBM and of the search.

    >>> from sklearn.datasets import load_breast_cancer
    >>> x, y = load_breast_cancer(return_X_y=True)
    >>> model = RbmGasaBpnnClassifier(population=10, generations=3, random_state=0).fit(x[::2], y[::2])
    >>> model.score(x[1::2], y[1::2]) > 0.9
    True
    """

    def __init__(
        self,
        method: Method = "rbm-gasa-bpnn",
        *,
        preset: Preset = Settings.preset,
        hidden_units: int = Settings.hidden_units,
        learning_rate: float = Settings.learning_rate,
        population: int = Settings.population,
        generations: int = Settings.generations,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.method = method
        self.preset = preset
        self.hidden_units = hidden_units
        self.learning_rate = learning_rate
        self.population = population
        self.generations = generations
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """`X` has shape (samples, features) and `y` shape (samples,)."""
        x, target = validate_data(self, X, y, **_ANY_NUMBERS)
        if (kind := type_of_target(target, input_name="y", raise_unknown=True)) != "binary":
            raise ValueError(f"Only binary classification is supported. The type of the target is {kind}.")
        self.classes_ = np.unique(target)
        if len(self.classes_) < 2:
            raise ValueError("Training needs two classes, but y has one class.")
        if self.method not in PAPER_METHODS or self.preset not in ("default", "paper"):
            raise ValueError(f"The method is one of {', '.join(PAPER_METHODS)}, and the preset is default or paper.")
        sizes = self.get_params()
        settings = Settings(seed=check_random_state(sizes.pop("random_state")).randint(2**31 - 1), **sizes)
        inputs, labels = _named(x), target == self.classes_[1]
        start = StartingWeights.search(inputs, labels, tuple(inputs), settings, silent)
        self.network_, self.convergence_ = start.train(inputs, labels), start.convergence
        return self

    def decision_function(self, X: ArrayLike) -> NDArray[np.float64]:
        """The log-odds of `classes_[1]` at its rate in the training data, shape (samples,)."""
        check_is_fitted(self)
        return self.network_.log_odds(_named(validate_data(self, X, reset=False, **_ANY_NUMBERS)))

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        """Shape (samples, 2), in the order of `classes_`."""
        return np.asarray(expit(np.outer(self.decision_function(X), [-1, 1])))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The likelier class of each sample."""
        is_second = self.decision_function(X) > 0
        return np.asarray(self.classes_[is_second.astype(int)])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = True
        return tags


def _named(x: NDArray[np.float64]) -> Columns:
    return {f"x{position}": column for position, column in enumerate(x.T)}
