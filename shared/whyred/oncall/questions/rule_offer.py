"""Which rule would pick the line that a person picked, and which past failures would it change?"""

import json
import re
from collections.abc import Iterator
from datetime import datetime

from whyred.category import Category
from whyred.config.schema import DiagnosisSettings, RuleSettings
from whyred.logs.service.compressed import read_compressed
from whyred.model.base import Model
from whyred.model.diagnosis import JobDiagnosis
from whyred.model.handling import LinePicked
from whyred.model.result import JobRef
from whyred.oncall.questions.incidents import find_incident, with_handling
from whyred.oncall.questions.names import NothingNamed, words_of
from whyred.oncall.questions.reader import Answer, Reader
from whyred.store.partitions import padded
from whyred.wording import without_workspace

MOST_LOGS = 50
_MOST_BYTES = 48 << 20  # of all the logs that are tried
_LONGEST_PATTERN = 200  # characters of the line that the pattern covers
_HASH_OR_NUMBER = re.compile(r"(\b(?=[0-9a-f]*\d)[0-9a-f]{7,}\b|\d+)")
_SPECIAL = re.compile(r"[\\.^$*+?()\[\]{}|]")


class ChangedFailure(Model):
    job: JobRef
    at: datetime
    line_now: str | None
    line_with_rule: str


class RuleOffer(Answer):
    incident_id: str
    rule: RuleSettings
    toml: str  # to paste into whyred.toml
    works: bool  # with the rule, the picked line explains its own log
    changed: tuple[ChangedFailure, ...]  # other failures that it would explain differently, newest first
    logs_tried: int


def rule_offer(reader: Reader, text: str) -> RuleOffer:
    incident = with_handling(reader, find_incident(reader, text))
    picked = incident.handling.latest(LinePicked)
    if picked is None:
        raise NothingNamed(f"Nobody has picked a line for incident {incident.id}", hint="Use `pick` first.")
    rule = rule_for(picked.line, incident.cause.category)
    own = reader.config.diagnosis
    settings = DiagnosisSettings(
        rules=(*(each for each in own.rules if each.id != rule.id), rule), ignore=own.ignore
    )
    tried = list(_tried(reader, settings, rule, picked.job))
    return RuleOffer(
        repository=reader.repository,
        freshness=reader.freshness,
        incident_id=incident.id,
        rule=rule,
        toml=as_toml(rule),
        works=any(stored.evidence.result.job_id == picked.job.job_id and line for stored, line in tried),
        changed=tuple(
            ChangedFailure(job=result.ref, at=result.finished_at, line_now=line_now, line_with_rule=line)
            for stored, line in tried
            if (result := stored.evidence.result).job_id != picked.job.job_id
            and (line_now := stored.failures[0].line if stored.failures else None) != line
            and line
        ),
        logs_tried=len(tried),
    )


def rule_for(line: str, category: Category) -> RuleSettings:
    """Make a rule for the line's wording, whatever its numbers, hashes and checkout folder are."""
    line = line.strip()
    # Splitting on a group puts the fixed parts at even places.
    parts = _HASH_OR_NUMBER.split(_longest_part_outside_the_checkout(line)[:_LONGEST_PATTERN])
    pattern = "".join(
        (r"\d+" if part.isdecimal() else "[0-9a-f]+") if place % 2 else _SPECIAL.sub(r"\\\g<0>", part)
        for place, part in enumerate(parts)
    )
    words = [word for word in words_of(without_workspace(line)) if word.isascii() and word.isalpha()]
    return RuleSettings(
        id="-".join(words[:4])[:40] or "picked-line",
        category=Category.BUILD if category is Category.UNKNOWN else category,  # a rule must name one
        pattern=pattern,
        matches=(line,),
    )


def as_toml(rule: RuleSettings) -> str:
    values = {"id": rule.id, "category": rule.category, "pattern": rule.pattern, "matches": rule.matches}
    # These JSON values are valid TOML too.
    lines = (f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in values.items())
    return "\n".join(["[[diagnosis.rules]]", *lines])


def _longest_part_outside_the_checkout(line: str) -> str:
    return max(without_workspace(line, "\0").split("\0"), key=len).strip()


def _tried(
    reader: Reader, settings: DiagnosisSettings, rule: RuleSettings, own: JobRef
) -> Iterator[tuple[JobDiagnosis, str | None]]:
    """Diagnose the newest logs with the rule. Yield each, with its line if the rule gave the first cause."""
    from whyred import diagnose  # loading the rules is slow, and no other question needs them

    diagnoses = reader.store.diagnoses()
    recent = diagnoses.get_many([padded(own.job_id)]) | diagnoses.items(descending=True, limit=MOST_LOGS)
    left = _MOST_BYTES

    def within_budget(chunks: Iterator[bytes]) -> Iterator[bytes]:
        nonlocal left
        for chunk in chunks:
            left -= len(chunk)
            yield chunk

    for stored in list(recent.values())[:MOST_LOGS]:
        evidence = stored.evidence
        if left > 0 and evidence.log_key and (log := read_compressed(reader.blobs, evidence.log_key)):
            found = diagnose(within_budget(log), step=evidence.step, rules=settings.compiled()).failures[:1]
            yield stored, next((failure.line for failure in found if failure.rule == rule.id), None)
