"""Lets a cause that was stored under an earlier version of the signatures keep its key.

Nothing stored is rewritten. A failure that continues an old cause is given the old signature in place of its
new one, so incidents, flakes and quarantines go on as they were.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from whyred.diagnosis.causes import cause_of
from whyred.diagnosis.continuity import link_diagnoses, text_keys
from whyred.diagnosis.result import Diagnosis, Failure
from whyred.diagnosis.signature import SIGNATURE_VERSION, is_outdated
from whyred.incidents.families import family_key
from whyred.incidents.shown import cause_key
from whyred.model.continuity import Link, OldCause, OldCauses, OldSample, SignatureLinks, UpgradeState
from whyred.model.diagnosis import Evidence
from whyred.model.result import Cause, Result
from whyred.store import registry
from whyred.store.partitions import Store, padded

MOST_LOGS = 3  # diagnosed again for one failed job
_MOST_ITEMS = 5000  # read from each partition that holds causes
_RECENT_DIAGNOSES = 500
_MOST_PER_KEY = 20
_MOST_OPEN_SAMPLES = 200
_VERSION = str(SIGNATURE_VERSION)

Rediagnose = Callable[[Evidence], Diagnosis | None]  # None: the log is gone


class SignatureUpgrade:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._states = store.open(registry.SIGNATURE_UPGRADE, UpgradeState)
        self._index = store.open(registry.OLD_CAUSES, OldCauses)
        self._samples = store.open(registry.OLD_SAMPLES, OldSample)
        self._links = store.open(registry.CONTINUED_CAUSES, SignatureLinks)

    def learn(self, failures: Sequence[Failure], result: Result, rediagnose: Rediagnose) -> None:
        """Diagnose a few old logs again: first those that this job's failures may continue."""
        if not self._state.has_old_causes:
            return
        found = self._index.get_many(
            [_family_of(result), *(key for one in failures for key in text_keys(one))]
        )
        related = sorted((old for entry in found.values() for old in entry.causes), key=_urgency(result))
        wanted = dict.fromkeys([*(old.job_id for old in related if old.job_id), *self._state.open_samples])
        done = self._samples.get_many(map(padded, wanted))
        pending = [job_id for job_id in wanted if padded(job_id) not in done]
        for job_id in pending[:MOST_LOGS]:
            self._samples.put(padded(job_id), self._compare(job_id, rediagnose))
        if self._state.open_samples and len(pending) <= MOST_LOGS:
            self._states.put(_VERSION, UpgradeState(has_old_causes=True))

    def continued(self, failures: Sequence[Failure], result: Result, branch: str) -> tuple[Failure, ...]:
        """Return the failures, each under the signature of the old cause that it continues, if any.

        `branch` is the job's, or the base of its pull request.
        """
        if not failures or not self._state.has_old_causes:
            return tuple(failures)
        links = self._links_for([failure.signature for failure in failures], result, branch)
        by_text = self._keys_by_text([one for one in failures if one.signature not in links])
        keys = by_text | {signature: link.key for signature, link in links.items()}
        distinct: dict[str, Failure] = {}
        for failure in failures:
            key = keys.get(failure.signature, failure.signature)
            distinct.setdefault(key, replace(failure, signature=key))
        return tuple(distinct.values())

    def unexplained_cause(self, result: Result, branch: str) -> Cause | None:
        """Return the old cause that this job still fails with, if today's diagnosis cannot see it."""
        if not self._state.has_old_causes:
            return None
        link = self._links_for([_unknown_key(result)], result, branch).get(_unknown_key(result))
        return link.cause if link else None

    @cached_property
    def _state(self) -> UpgradeState:
        return self._states.get(_VERSION) or self._index_old_causes()

    def _index_old_causes(self) -> UpgradeState:
        """Runs once for a repository, and reads no log. Two that run at once write the same."""
        found = sorted(_old_causes(self._store), key=lambda old: not old.is_open)
        index: defaultdict[str, dict[str, OldCause]] = defaultdict(dict)
        for old in found:
            for key in filter(None, (next(text_keys(old.cause), None), old.family_key)):
                if len(index[key]) < _MOST_PER_KEY:
                    index[key].setdefault(old.key, old.model_copy(update={"cause": Cause()}))
        self._index.write_many({key: OldCauses(causes=tuple(olds.values())) for key, olds in index.items()})
        samples = {old.key: old.job_id for old in found if old.is_open and old.job_id}
        open_samples = tuple(dict.fromkeys(samples.values()))[:_MOST_OPEN_SAMPLES]
        state = UpgradeState(has_old_causes=bool(found), open_samples=open_samples)
        self._states.create(_VERSION, state)
        return state

    def _compare(self, job_id: int, rediagnose: Rediagnose) -> OldSample:
        stored = self._store.diagnoses().get(padded(job_id))
        if stored is None or stored.signature_version == SIGNATURE_VERSION or stored.evidence.log_cut:
            return OldSample()
        if (diagnosis := rediagnose(stored.evidence)) is None:
            return OldSample()
        result = stored.evidence.result
        links = link_diagnoses(
            stored.failures,
            diagnosis.failures,
            family_key=_family_of(result),
            unknown_key=_unknown_key(result),
        )
        known = self._links.get_many(links)
        self._links.write_many(
            {key: SignatureLinks(links=(link,)) for key, link in links.items() if key not in known}
        )
        for signature in known:
            self._add_link(signature, links[signature])
        return OldSample(continued_keys=tuple({link.key for link in links.values() if not link.while_open}))

    def _add_link(self, signature: str, link: Link) -> None:
        def added(known: SignatureLinks | None) -> SignatureLinks | None:
            links = known.links if known else ()
            is_new = all(one.family_key != link.family_key for one in links)
            return SignatureLinks(links=(*links[: _MOST_PER_KEY - 1], link)) if is_new else None

        self._links.update(signature, added)

    def _links_for(self, signatures: Sequence[str], result: Result, branch: str) -> dict[str, Link]:
        """Two old causes may be one by today's signatures. Each job then stays with its own."""
        family, stored = _family_of(result), self._links.get_many(signatures)
        open_keys = set()
        if any(link.while_open for entry in stored.values() for link in entry.links):
            state = self._store.family_states(branch).get(family)
            open_keys = {span.key for span in state.spans if span.is_open} if state else set()
        chosen = {}
        for signature, entry in stored.items():
            usable = [link for link in entry.links if not link.while_open or link.key in open_keys]
            if usable:
                chosen[signature] = min(usable, key=lambda link: link.family_key != family)
        return chosen

    def _keys_by_text(self, failures: Sequence[Failure]) -> dict[str, str]:
        """Go by the stored text where no log has shown what an old cause's signature is today."""
        entries = self._index.get_many(key for failure in failures for key in text_keys(failure))
        jobs = {old.job_id for entry in entries.values() for old in entry.causes if old.job_id}
        samples = self._samples.get_many(map(padded, jobs))
        exact = {key for sample in samples.values() for key in sample.continued_keys}
        keys: dict[str, str] = {}
        for failure in failures:
            for old in (old for key in text_keys(failure) if key in entries for old in entries[key].causes):
                if old.key not in exact:
                    keys.setdefault(failure.signature, old.key)
        return keys


def _old_causes(store: Store) -> Iterator[OldCause]:
    """Yield the causes that later failures may continue."""
    recent = store.diagnoses().query(descending=True, limit=_RECENT_DIAGNOSES)
    old_jobs = [one for one in recent if one.signature_version < SIGNATURE_VERSION]
    for branch in store.branches().items():
        for state in store.family_states(branch).query(limit=_MOST_ITEMS):
            for span in reversed(state.spans):
                if is_outdated(span.key) or (old_jobs and span.is_open and not span.cause.signature):
                    job_id, family = span.latest.job_id, span.family_key
                    yield OldCause(
                        key=span.key, cause=span.cause, job_id=job_id, family_key=family, is_open=span.is_open
                    )
    yield from _old_flakes(store)
    # Failures that are not yet flakes may be evidence of one.
    for stored in old_jobs:
        result = stored.evidence.result
        for failure in stored.failures:
            key, family = failure.signature, _family_of(result)
            yield OldCause(key=key, cause=cause_of(failure), job_id=result.job_id, family_key=family)
    yield from _quarantined(store)


def _old_flakes(store: Store) -> Iterator[OldCause]:
    for flake in store.flakes().query(limit=_MOST_ITEMS):
        if is_outdated(flake.key):
            newest = max(flake.evidence, key=lambda sighting: sighting.at, default=None)
            job_id, family = (newest.job.job_id, newest.family_key) if newest else (None, "")
            yield OldCause(key=flake.key, cause=flake.cause, job_id=job_id, family_key=family)


def _quarantined(store: Store) -> Iterator[OldCause]:
    for quarantine in store.quarantines().query(descending=True, limit=_MOST_ITEMS):
        for test in quarantine.tests:
            for signature, reason in zip(test.signatures, test.reasons, strict=False):
                if is_outdated(signature):
                    yield OldCause(key=signature, cause=Cause(test=test.test, message=reason))


def _urgency(result: Result) -> Callable[[OldCause], tuple[bool, bool]]:
    family = _family_of(result)
    return lambda old: (not old.is_open, old.family_key != family)


def _family_of(result: Result) -> str:
    return family_key(result.workflow_id, result.name)


def _unknown_key(result: Result) -> str:
    return cause_key(Cause(), _family_of(result), result.failed_step)
