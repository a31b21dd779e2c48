"""How has one job been doing?"""

import re
from collections.abc import Mapping
from datetime import datetime

from whyred.addresses import Address, parse_address
from whyred.errors import BadInput
from whyred.incidents.families import family_key, shard_of
from whyred.model.base import Model
from whyred.model.family import Family, Streak
from whyred.model.result import Cause, Outcome
from whyred.oncall.questions.hindsight import flaky_signatures
from whyred.oncall.questions.incidents import HandledIncident, open_incidents, with_handling
from whyred.oncall.questions.names import NothingNamed, choose, matching, typed
from whyred.oncall.questions.reader import Answer, Reader
from whyred.oncall.questions.results import results_of
from whyred.store import registry
from whyred.store.partitions import padded

MOST_FAMILIES = 5000
MOST_RESULTS = 500


class JobResult(Model):
    job_id: int
    run_id: int
    attempt: int = 1
    workflow: str
    name: str
    sha: str
    seq: int
    outcome: Outcome
    finished_at: datetime
    seconds: int = 0
    failed_step: str | None = None
    causes: tuple[Cause, ...] = ()


class JobHistory(Answer):
    branch: str
    family: str
    removed_at: datetime | None = None
    streaks: tuple[Streak, ...]
    incidents: tuple[HandledIncident, ...]  # the open ones that affect it
    results: tuple[JobResult, ...]  # of all its shards, newest commit first
    flaky: tuple[str, ...] = ()  # the signatures in `results` that are known flakes


def families_of(reader: Reader, branch: str) -> list[Family]:
    return reader.store.families(branch).query(limit=MOST_FAMILIES)


def under_present_name(family: Family, families: Mapping[str, Family]) -> Family:
    followed = {family.key}
    while family.renamed_to and family.renamed_to in families and family.renamed_to not in followed:
        family = families[family.renamed_to]
        followed.add(family.key)
    return family


def job_history(reader: Reader, text: str, branch: str | None = None, *, limit: int = 20) -> JobHistory:
    if not 1 <= limit <= MOST_RESULTS:
        raise BadInput(f"A job's history holds 1 to {MOST_RESULTS} results, not {limit}")
    name = reader.branch_name(branch)
    family = _find_family(reader, text, name)
    timelines = (reader.store.open(registry.TIMELINE, JobResult, name, key) for key in family.lineage)
    by_place = {
        place: each for one in timelines for place, each in one.items(descending=True, limit=limit).items()
    }
    results = [by_place[place] for place in sorted(by_place, reverse=True)[:limit]]
    history = reader.branches.get(name)
    trouble = reader.store.troubles(name).get(family.key)
    return JobHistory(
        repository=reader.repository,
        freshness=reader.freshness,
        branch=name,
        family=family.name,
        removed_at=family.removed_at,
        streaks=trouble.streaks if trouble else (),
        incidents=tuple(
            with_handling(reader, incident)
            for incident in open_incidents(reader, name)
            if any(affected.family == family.name for affected in incident.affected)
        ),
        flaky=flaky_signatures(reader, (cause.signature for result in results for cause in result.causes)),
        results=tuple(result for result in results if history is None or history.holds(result.seq)),
    )


def _find_family(reader: Reader, text: str, branch: str) -> Family:
    families = {family.key: family for family in families_of(reader, branch)}
    if not families:
        raise NothingNamed(f"No job has a result on {branch} yet")
    address = parse_address(text)
    if key := _family_key_at(reader, address) if address else _family_key_of_id(reader, text):
        family = families.get(key)
        if family is None:
            raise NothingNamed(f"That job has no result on {branch}")
    else:
        family = _named_family(typed(text, "job"), list(families.values()))
    return under_present_name(family, families)


def _named_family(text: str, families: list[Family]) -> Family:
    every = {family.name: family for family in sorted(families, key=lambda family: family.seen_at)}
    current = {name: each for name, each in every.items() if not each.renamed_to and not each.removed_at}
    for spelling in (text, shard_of(text).family):
        found = matching(spelling, every)
        if found:
            return choose("job", spelling, current if current.keys() & found else every)
    return choose("job", text, every)


def _family_key_of_id(reader: Reader, text: str) -> str | None:
    """Only a failed job can be found by its id alone."""
    digits = text.strip()
    if re.fullmatch("[0-9]{1,19}", digits) and (found := reader.store.diagnoses().get(padded(int(digits)))):
        return family_key(found.evidence.result.workflow_id, found.evidence.result.name)
    return None


def _family_key_at(reader: Reader, address: Address) -> str:
    if address.job_id is None:
        raise BadInput("That is not the address of a job")
    run = reader.store.runs().get(padded(address.run_id)) if address.run_id else None
    for result in results_of(reader, run.sha) if run else ():
        if result.job_id == address.job_id:
            return family_key(result.workflow_id, result.name)
    if key := _family_key_of_id(reader, str(address.job_id)):
        return key
    raise NothingNamed(f"No result of job {address.job_id} is stored")
