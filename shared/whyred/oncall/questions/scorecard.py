"""How often was whyred right about this repository, and how quickly did it speak?"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from statistics import median
from typing import Literal

from pydantic import computed_field

from whyred.category import Category
from whyred.model.base import Model
from whyred.model.blame import Blame, Suspect
from whyred.model.handling import Assigned, CulpritNamed, Handling, MergedIn, SplitOff
from whyred.model.incident import Incident, IncidentKind
from whyred.model.run import RunSummary, Verdict
from whyred.oncall.corrected import named_culprit
from whyred.oncall.questions.incidents import index_rows
from whyred.oncall.questions.reader import Answer, Reader
from whyred.oncall.questions.workflows import failed_runs

MOST_INCIDENTS = 500
_MOST_MISSES = 10

KnownBy = Literal["person", "bisection", "revert"]


class Share(Model):
    count: int
    cases: int

    @computed_field  # type: ignore[prop-decorator]
    @property
    def rate(self) -> float | None:
        return self.count / self.cases if self.cases else None


class SettledBlame(Model):
    """An episode whose culprit became known, beside what whyred had said."""

    incident_id: str
    known_by: KnownBy
    culprit_sha: str | None  # None: a person said that no commit is to blame
    guess_sha: str | None  # None: whyred had named no commit
    blame: Blame | None  # how sure it was of that guess

    @property
    def is_right(self) -> bool:
        return self.guess_sha == self.culprit_sha


class Scorecard(Answer):
    since: datetime
    incidents: int  # breaks only: a bad runner or a blocked merge queue has no culprit
    known_by: dict[KnownBy, int]  # how many culprits became known in each way
    right: Share  # whyred had named the culprit, of all episodes that have a known culprit
    suspect_right: Share  # of the settled episodes in which it said "Suspect"
    possibly_right: Share  # of those in which it said "Possibly"
    misses: tuple[SettledBlame, ...]  # the newest episodes in which it named the wrong commit
    corrected: Share  # of incidents; confirming and assigning are no corrections
    alerts: int  # the incidents that the times to alert rest on
    median_seconds_to_alert: int | None  # from an incident's first failure to its opening
    longest_seconds_to_alert: int | None
    unknown_causes: Share  # of incidents, those in whose log no cause was found
    no_suspect: Share  # of incidents with commits in range, those in which it named none
    unknown_verdicts: Share  # of the causes of failed runs
    complete: bool  # False: there was too much to read, so the figures cover only the newest


def scorecard(reader: Reader, since: datetime, branch: str | None = None) -> Scorecard:
    branches = reader.branch_names(branch)
    ids = [
        row.id
        for row in index_rows(reader, since)
        if row.branch in branches and row.kind is IncidentKind.BREAK
    ]
    incidents = list(reader.store.incidents().get_many(ids[:MOST_INCIDENTS]).values())
    handlings = reader.store.handling().get_many(ids[:MOST_INCIDENTS])
    failed, read_all_runs = failed_runs(reader, since)
    default = reader.repository.default_branch
    settled = [
        found for each in incidents for found in settled_blames(each, handlings.get(each.id, Handling()))
    ]
    waits = list(_seconds_to_alert(incidents, handlings))
    with_range = [each for each in incidents if each.investigation and each.investigation.commits]
    ways: list[KnownBy] = [each.known_by for each in settled if each.culprit_sha]
    return Scorecard(
        repository=reader.repository,
        freshness=reader.freshness,
        since=since,
        incidents=len(incidents),
        known_by={way: ways.count(way) for way in sorted(set(ways))},
        right=_share(each.is_right for each in settled if each.culprit_sha),
        suspect_right=_share(
            each.is_right for each in settled if each.blame in (Blame.SUSPECT, Blame.PROVEN)
        ),
        possibly_right=_share(each.is_right for each in settled if each.blame is Blame.POSSIBLY),
        misses=tuple([each for each in settled if each.guess_sha and not each.is_right][:_MOST_MISSES]),
        corrected=_share(was_corrected(each, handlings.get(each.id, Handling())) for each in incidents),
        alerts=len(waits),
        median_seconds_to_alert=int(median(waits)) if waits else None,
        longest_seconds_to_alert=max(waits, default=None),
        unknown_causes=_share(each.cause.category is Category.UNKNOWN for each in incidents),
        no_suspect=_share(own_guess(each) is None for each in with_range),
        unknown_verdicts=_unknown_verdicts(
            each for each in failed if not branch or each.run.base_branch(default) in branches
        ),
        complete=read_all_runs and len(ids) <= MOST_INCIDENTS,
    )


def own_guess(incident: Incident) -> Suspect | None:
    """Return the commit that whyred blamed from reading alone, before any bisection or correction."""
    found = incident.investigation
    if found is None:
        return None
    guess = found.bisection.guess if found.bisection else next(iter(found.suspects), None)
    return guess if guess and guess.blame else None


def settled_blames(incident: Incident, handling: Handling) -> Iterator[SettledBlame]:
    """Yield the episodes whose culprit is known. `incident` must be as stored, without corrections."""
    found = incident.investigation
    proven = found.suspects[0].sha if found and found.bisection and found.blame is Blame.PROVEN else None
    episodes = [(past.suspect, None, past.reverted_sha) for past in incident.earlier]
    named = {each.episode: each for each in handling.in_force(CulpritNamed)}
    numbered = enumerate(
        [*episodes, (own_guess(incident), proven, incident.reverted_sha)], incident.relapses - len(episodes)
    )
    for number, (guess, proven_sha, reverted_sha) in numbered:
        known_by: KnownBy
        if correction := named.get(number):
            known_by, culprit_sha = "person", correction.culprit.sha if correction.culprit else None
        elif culprit_sha := proven_sha or reverted_sha:
            known_by = "bisection" if proven_sha else "revert"
        else:
            continue
        yield SettledBlame(
            incident_id=incident.id,
            known_by=known_by,
            culprit_sha=culprit_sha,
            guess_sha=guess.sha if guess else None,
            blame=guess.blame if guess else None,
        )


def was_corrected(incident: Incident, handling: Handling) -> bool:
    """Naming the commit that whyred was showing only confirms it."""
    found, named = incident.investigation, named_culprit(incident, handling)
    shown = found.suspects[0].sha if found and found.blame else None
    overruled = named is not None and (named.culprit.sha if named.culprit else None) != shown
    others = (each for each in handling.corrections if not isinstance(each, CulpritNamed | Assigned))
    return overruled or any(each.in_force for each in others)


def _seconds_to_alert(incidents: Sequence[Incident], handlings: Mapping[str, Handling]) -> Iterator[int]:
    """Leave out an incident that a split opened, or whose first failure may be a merged incident's."""
    splits = [each for said in handlings.values() for each in said.in_force(SplitOff)]
    for incident in incidents:
        merges = handlings.get(incident.id, Handling()).in_force(MergedIn)
        is_split_off = any(
            incident.key in each.keys and incident.began.at <= each.at <= incident.opened_at
            for each in splits
        )
        if not (is_split_off or any(incident.key in each.keys for each in merges)):
            yield max(0, int((incident.opened_at - incident.began.at).total_seconds()))


def _unknown_verdicts(failed: Iterable[RunSummary]) -> Share:
    return _share(found.verdict is Verdict.UNKNOWN for summary in failed for found in summary.causes)


def _share(cases: Iterable[bool]) -> Share:
    counted = list(cases)
    return Share(count=sum(counted), cases=len(counted))
