"""The linear model that scores candidates. `benchmarks/diagnosis_fit.py` fits it and writes `model.json`."""

import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from whyred.diagnosis.ranking.features import Feature

MODEL_FILE = Path(__file__).with_name("model.json")
MAX_LEAD = 4.0  # a larger lead over the next candidate adds no confidence


def lead(score: float, rival: float) -> float:
    return min(max(0, score - max(rival, 0)), MAX_LEAD)


@dataclass(frozen=True)
class RankingModel:
    weights: Mapping[Feature, float]
    calibration: tuple[float, float, float]  # log-odds: a constant, and factors for the score and the lead

    @property
    def least_confidence(self) -> float:
        """Below this the answer is `unknown`. It is that of a line that scores 0, as no line at all does."""
        return self.confidence(0, 0)

    def score(self, features: Iterable[Feature]) -> float:
        # Rounded, because the order of a set's sum must not decide a tie.
        return round(sum(map(self.weights.__getitem__, features)), 3)

    def confidence(self, score: float, rival: float) -> float:
        """How often a line with this score is right, if the best line that it beat scores `rival`."""
        constant, for_score, for_lead = self.calibration
        return 1 / (1 + math.exp(-constant - for_score * score - for_lead * lead(score, rival)))

    def to_json(self) -> str:
        weights = {feature.name: weight for feature, weight in self.weights.items()}
        return json.dumps({"calibration": self.calibration, "weights": weights}, indent=2) + "\n"


@cache
def fitted_model() -> RankingModel:
    """A feature that is newer than the last fit has its expected weight."""
    stored = json.loads(MODEL_FILE.read_bytes())
    weights = {feature: stored["weights"].get(feature.name, feature.expected) for feature in Feature}
    return RankingModel(weights, tuple(stored["calibration"]))
