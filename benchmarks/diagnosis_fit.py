"""Fits the ranking model, and measures it on projects that were left out of the fit.

    python -m benchmarks.diagnosis_fit FOLDER [--write] [--misses]

FOLDER is as for diagnosis_accuracy. The projects are dealt into ten folds by a hash of their names. Each
log is diagnosed with weights that were fitted without its fold. That measures the weights only: the rules,
the features and their expected weights are the same in every fold, and were written with these logs in view.
"""

import argparse
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from statistics import mean
from unittest import mock

import numpy as np
from numpy.typing import NDArray

from benchmarks.diagnosis_accuracy import right_lines, text_of
from benchmarks.diagnosis_training import (
    WRITTEN,
    LabelledLog,
    Sample,
    labelled_logs,
    real_samples,
    written_samples,
)
from whyred.diagnosis.engine import diagnose
from whyred.diagnosis.ranking import model
from whyred.diagnosis.ranking.features import Feature
from whyred.diagnosis.ranking.model import MODEL_FILE, RankingModel, lead
from whyred.diagnosis.ranking.selection import BEATEN

FOLDS = 10
STEPS = 250
PULL = 1.0  # how strongly a weight is held to its expected value
LEAST_SIZE = 0.1  # of a weight, whose sign is fixed
BANDS = (0, 0.7, 0.8, 0.9, 0.95, 1)  # of confidence

FEATURES = list(Feature)
EXPECTED = np.array([feature.expected for feature in FEATURES], dtype=float)
Vector = NDArray[np.float64]


class Choices:
    """Samples as arrays. Each sample's rows are its candidates and, first, `unknown`, which scores 0."""

    def __init__(self, samples: list[Sample]) -> None:
        samples = [sample for sample in samples if sample.right or sample.wrong]
        rows = [features for one in samples for features in (frozenset(), *one.right, *one.wrong)]
        sizes = [1 + len(one.right) + len(one.wrong) for one in samples]
        self.samples = samples
        self.features = np.array([[feature in row for feature in FEATURES] for row in rows], dtype=float)
        self.is_right = np.concatenate(
            [[not one.right, *[True] * len(one.right), *[False] * len(one.wrong)] for one in samples]
        )
        self.sample_of = np.repeat(np.arange(len(samples)), sizes)
        self.starts = np.cumsum([0, *sizes[:-1]])

    def fit(self, without_fold: int | None = None) -> Vector:
        """Maximises the softmax probability of the right candidates, by gradient steps with momentum."""
        counts = np.array([one.weight * (fold_of(one.project) != without_fold) for one in self.samples])
        signs = np.sign(EXPECTED)
        weights, momentum, scale = EXPECTED, 0 * EXPECTED, 0 * EXPECTED
        for step in range(STEPS):
            odds = np.exp(self.features @ weights)
            surplus = self._shares(odds * self.is_right) - self._shares(odds)
            gradient = (surplus * counts[self.sample_of]) @ self.features - PULL * (weights - EXPECTED)
            momentum, scale = 0.8 * momentum + 0.2 * gradient, 0.9 * scale + 0.1 * gradient**2
            weights = weights + 0.1 * (1 - step / STEPS) * momentum / (np.sqrt(scale) + 1e-6)
            weights = signs * np.maximum(signs * weights, LEAST_SIZE)
        return weights

    def winners(self, weights: Vector, fold: int) -> Iterator[tuple[float, float, bool, float]]:
        """For each of the fold's samples: the best score, its lead, whether it is right, and the weight."""
        scores = np.split(self.features @ weights, self.starts[1:])
        for sample, own in zip(self.samples, scores, strict=True):
            if fold_of(sample.project) == fold:
                best, *others = np.argsort(-own[1:], kind="stable") + 1
                rival = own[others[0]] if others else 0
                yield own[best], lead(own[best], rival), bool(best <= len(sample.right)), sample.weight

    def _shares(self, odds: Vector) -> Vector:
        shares: Vector = odds / np.add.reduceat(odds, self.starts)[self.sample_of]
        return shares


@dataclass(frozen=True)
class Answer:
    log: LabelledLog
    category: str
    is_right: bool = False
    shown: str = ""
    scores: tuple[float, float] | None = None  # of the line and of its rival, if the model chose it


def fold_of(project: str) -> int:
    return -1 if project == WRITTEN else zlib.crc32(project.encode()) % FOLDS


def as_model(weights: Vector, calibration: tuple[float, float, float] = (0, 0.01, 0)) -> RankingModel:
    rounded = {feature: round(float(weight), 2) for feature, weight in zip(FEATURES, weights, strict=True)}
    return RankingModel(rounded, calibration)


def answer(log: LabelledLog, fitted: RankingModel) -> Answer:
    data, considered = log.data(), []
    with mock.patch.object(model, "fitted_model", return_value=fitted):
        diagnosis = diagnose([data], excerpts=0, considered=considered)
    if not diagnosis.failures:
        return Answer(log, diagnosis.category)
    best, raw = diagnosis.failures[0], data.split(b"\n")
    is_right = text_of(raw, best.line_number or 0) in right_lines(raw, log.ranges).values()
    score = next((one.score for one in considered if one.line_number == best.line_number), None)
    rival = next((one.score for one in considered if one.rejected == BEATEN), 0)
    scores = None if score is None or best.confidence in (None, 1) else (score, rival)
    return Answer(log, best.category, is_right, f"{best.line_number}: {best.line[:120]}", scores)


def calibration_of(winners: list[tuple[float, float, bool, float]]) -> tuple[float, float, float]:
    """Logistic regression by Newton's method, on scores from weights that had not seen the project."""
    scores, leads, is_right, counts = np.array(winners).T
    inputs = np.column_stack([np.ones_like(scores), scores, leads])
    factors = np.zeros(3)
    for _ in range(20):
        chances = 1 / (1 + np.exp(-inputs @ factors))
        curvature = (inputs.T * counts * chances * (1 - chances)) @ inputs
        factors += np.linalg.solve(curvature, (counts * (is_right - chances)) @ inputs)
    constant, for_score, for_lead = (round(float(one), 3) for one in factors)
    return constant, max(for_score, 0.001), max(for_lead, 0)  # a better score must never lower it


def print_scores(answers: list[Answer], fitted: RankingModel) -> None:
    scores = defaultdict(list)
    for one in answers:
        scores[f"{one.log.set}.line"].append(one.is_right)
        if one.log.categories:
            scores[f"{one.log.set}.category"].append(one.category in one.log.categories)
    for name, values in sorted(scores.items()):
        print(f"{name} {mean(values):.3f} (n={len(values)})")
    stated = [(fitted.confidence(*one.scores), one.is_right) for one in answers if one.scores]
    for low, high in pairwise(BANDS):
        if band := [one for one in stated if low <= one[0] < high]:
            confidence, right = np.mean(band, axis=0)
            print(f"confidence {low} to {high}: {confidence:.2f} stated, {right:.2f} right (n={len(band)})")
    print(f"unknown below {fitted.least_confidence:.2f}: {sum(not one.shown for one in answers)} logs")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--write", action="store_true", help=f"replace {MODEL_FILE.name}")
    parser.add_argument("--misses", action="store_true", help="list the logs that were answered wrongly")
    options = parser.parse_args()
    logs = labelled_logs(options.folder)
    choices = Choices([*real_samples(logs), *written_samples()])
    left_out = [choices.fit(without_fold=fold) for fold in range(FOLDS)]
    winners = [winner for fold, weights in enumerate(left_out) for winner in choices.winners(weights, fold)]
    answers = [answer(log, as_model(left_out[fold_of(log.project)])) for log in logs]
    for one in answers if options.misses else ():
        if not one.is_right or one.category not in (one.log.categories or [one.category]):
            wanted = one.log.categories if one.is_right else one.log.ranges[:3]
            print(
                f"{one.log.path.relative_to(options.folder)}: wanted {wanted}, got {one.category} {one.shown}"
            )
    fitted = as_model(choices.fit(), calibration_of(winners))
    print_scores(answers, fitted)
    if options.write:
        MODEL_FILE.write_text(fitted.to_json())


if __name__ == "__main__":
    main()
