"""Turns labelled logs into what the ranking model is fitted on: for each, its candidates and the right ones.

A log gives up to three kinds of sample:

    as it is       the failed step
    without rules  the same step with the rules of particular tools switched off, which is how the log of a
                   tool that whyred has never seen would look
    silent         a step that passed, with a failing exit code added: none of its lines is a cause
"""

import gzip
import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks.diagnosis_accuracy import right_lines, text_of
from tests.diagnosis import step_examples
from whyred.diagnosis.ranking.features import Feature
from whyred.diagnosis.ranking.scanned_step import ScannedStep
from whyred.diagnosis.ranking.scoring import Ranking, rank, rank_step
from whyred.diagnosis.ranking.steps import failed_steps
from whyred.diagnosis.rule import CERTAIN, SURE, Role
from whyred.diagnosis.scanning import Hit
from whyred.logs.blocks import read_blocks
from whyred.logs.lines import Lines
from whyred.logs.steps import LogStep, Splitter

WRITTEN = "written"  # the project of the examples in tests/, which is never left out
WEIGHTS = {"as it is": 1.0, "without rules": 0.4, "silent": 0.06, WRITTEN: 3.0}
SILENT_STEPS = 3  # from each log

Features = frozenset[Feature]


@dataclass(frozen=True)
class LabelledLog:
    set: str
    project: str
    path: Path
    ranges: list[list[int]]
    categories: list[str]

    def data(self) -> bytes:
        packed = self.path.read_bytes()
        return gzip.decompress(packed) if self.path.suffix == ".gz" else packed


@dataclass(frozen=True)
class Sample:
    kind: str
    project: str
    weight: float
    right: list[Features]  # empty if the answer is `unknown`
    wrong: list[Features]


def labelled_logs(folder: Path) -> list[LabelledLog]:
    rows = map(json.loads, (folder / "labels.jsonl").read_text().splitlines())
    return [
        LabelledLog(row["set"], project_of(row), folder / row["log"], row["lines"], row.get("categories", []))
        for row in rows
        if "lines" in row
    ]


def project_of(row: dict[str, str]) -> str:
    """As labelled, or else the log's folder within its set, or else the first word of its name."""
    _, *inner = Path(row["log"]).parts
    if "project" in row or len(inner) > 1:
        return row.get("project", inner[0])
    return row["set"] if row["set"] == "pytorch" else re.split(r"[\d_.-]", inner[0])[0]


def real_samples(logs: list[LabelledLog]) -> Iterator[Sample]:
    """A project counts by the root of its number of logs, since those tend to repeat each other."""
    sizes = Counter(log.project for log in logs)
    for log in logs:
        for kind, right, wrong in _readings(log):
            yield Sample(kind, log.project, WEIGHTS[kind] / sizes[log.project] ** 0.5, right, wrong)


def written_samples() -> Iterator[Sample]:
    examples = list(step_examples.written_examples().values())
    examples += [
        {**verdicts[0], "output": step_examples.real_tools_output(name)}
        for name, verdicts in step_examples.real_tools_verdicts().items()
    ]
    for example in examples:
        step = step_examples.step(example.get("command", step_examples.DEFAULT_COMMAND), example["output"])
        rankings, _ = _rankings(step_examples.log(step))
        says = example.get("says")
        right, wrong = _divided(rankings, lambda lines, at: bool(says) and says in lines[at].text)  # noqa: B023
        if right or not says:
            yield Sample(WRITTEN, WRITTEN, WEIGHTS[WRITTEN], right, wrong)


def _readings(log: LabelledLog) -> Iterator[tuple[str, list[Features], list[Features]]]:
    data = log.data()
    raw = data.split(b"\n")
    labelled = set(right_lines(raw, log.ranges).values())

    def is_right(lines: Lines, at: int) -> bool:
        return text_of(raw, lines.number(at)) in labelled

    rankings, passed = _rankings(data)
    for kind, ranked in (("as it is", rankings), ("without rules", list(map(_without_rules, rankings)))):
        right, wrong = _divided(ranked, is_right)
        if right:  # otherwise no weights could get it right
            yield kind, right, wrong
    exit_line = f"{step_examples.EXIT}\n".encode()
    for step in sorted(passed, key=lambda one: -len(one.output.lines()))[:SILENT_STEPS]:
        silent = rank(Lines.of(step.output.lines().raw()[1:] + exit_line), None, step.command)
        yield "silent", *_divided([silent], lambda *_: False)


def _rankings(data: bytes) -> tuple[list[Ranking], list[LogStep]]:
    """Of the failed steps. Also returns the steps before them."""
    splitter = Splitter(None)
    steps = list(splitter.split(read_blocks([data])))
    failed = failed_steps(steps, None) or [splitter.whole]
    before = [one for one in steps if one.header and one.first_line < failed[0].first_line]
    passed = [one for one in before if one.service == "github" and one.last_error is None]
    return [rank(one.output.lines(), None, one.command, one.job) for one in failed], passed


def _without_rules(ranking: Ranking) -> Ranking:
    def is_particular(hit: Hit) -> bool:
        is_sure = hit.rule is not None and hit.role is Role.CAUSE and SURE <= hit.rule.weight < CERTAIN
        return is_sure or hit.role is Role.TEST

    step = ranking.step
    hits = [hit for hit in step.hits if not is_particular(hit)]
    return rank_step(ScannedStep(step.lines, hits, None, step.purpose.command))


def _divided(
    rankings: list[Ranking], is_right: Callable[[Lines, int], bool]
) -> tuple[list[Features], list[Features]]:
    """The distinct sets of features of the right candidates and of the wrong ones."""
    right: dict[Features, None] = {}
    wrong: dict[Features, None] = {}
    for ranking in rankings:
        for candidate, _, vetoed, _ in ranking.candidates:
            if candidate.is_certain:
                return [], []
            if not vetoed:
                (right if is_right(ranking.step.lines, candidate.at) else wrong)[candidate.features] = None
    return list(right), [features for features in wrong if features not in right]
