"""What can be chosen about a passenger model and its lists."""

from dataclasses import dataclass
from typing import Literal

Method = Literal[
    "auto",
    "rbm-gasa-bpnn",
    "gasa-bpnn",
    "ga-bpnn",
    "rbm-bpnn",
    "bpnn",
    "logistic",
    "boosting",
    "bg-nbd",
    "rank-by-value",
]
LabelRule = Literal["top-fifth", "kmeans"]
Preset = Literal["default", "paper"]
SourceKind = Literal["trips", "features"]
ListName = Literal["grow", "win_back", "keep"]
RankBy = Literal["chance", "money"]

PAPER_METHODS: tuple[Method, ...] = ("bpnn", "rbm-bpnn", "ga-bpnn", "gasa-bpnn", "rbm-gasa-bpnn")


@dataclass(frozen=True)
class Settings:
    """The sizes default to the paper's. The `paper` preset gives its networks just as it describes them."""

    method: Method = "auto"
    window_days: int = 365
    country: str | None = None
    preset: Preset = "default"
    labels: LabelRule = "top-fifth"
    hidden_units: int = 20
    learning_rate: float = 0.35
    population: int = 80
    generations: int = 50
    seed: int = 0
