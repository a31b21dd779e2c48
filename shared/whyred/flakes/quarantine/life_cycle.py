"""Decides when a flaky test's issue is filed, extended, closed and reopened."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from whyred.flakes.quarantine import filing
from whyred.flakes.quarantine.reenabling import has_recovered, is_relapse
from whyred.flakes.quarantine.silencing import in_force
from whyred.model.flake import Flake, Quarantine, QuarantinedTest, Sighting
from whyred.model.handling import FlakeRulings


class LeaveIssue(StrEnum):
    """Why nothing is done."""

    UNPROVEN = "it is not a test that failed and then passed in a run of this repository's own code"
    OPEN_INCIDENT = "it is an open incident, which a quarantine would hide"
    NO_RELAPSE = "it has not flaked since its issue was closed"
    NOT_OPEN = "the quarantine is not open"
    STILL_NEEDED = "the quarantine has not expired, and its tests have not passed often enough"


@dataclass(frozen=True)
class FileIssue:
    test: QuarantinedTest
    generation: int = 0  # how many issues the test has had before


@dataclass(frozen=True)
class ExtendIssue:
    """Add the test, or another of its errors, to an open issue."""

    issue: int
    test: QuarantinedTest


@dataclass(frozen=True)
class ReopenIssue:
    issue: int
    test: QuarantinedTest
    relapse: Sighting


class CloseIssue(StrEnum):
    RECOVERED = "its tests have passed often enough"
    EXPIRED = "it has expired"
    NOT_FLAKY = "a person marked its tests as not flaky"


@dataclass(frozen=True)
class IssueFacts:
    """What the repository holds besides the flake."""

    quarantines: Sequence[Quarantine] = ()  # oldest first
    title_flakes: Mapping[str, Flake] = field(default_factory=dict)  # those of `title_signatures`
    run_starts: Mapping[int, datetime] = field(default_factory=dict)  # of the flake's evidence, by run id
    is_open_incident: bool = False


def decide_issue(flake: Flake, facts: IssueFacts) -> FileIssue | ExtendIssue | ReopenIssue | LeaveIssue:
    test = filing.entry_for(flake)
    if test is None:
        return LeaveIssue.UNPROVEN
    own = [quarantine for quarantine in facts.quarantines if filing.names_test(quarantine, test)]
    if still_open := [quarantine for quarantine in own if quarantine.closed_at is None]:
        return ExtendIssue(still_open[-1].issue, test)
    if facts.is_open_incident:
        return LeaveIssue.OPEN_INCIDENT
    if not own:
        shared = _issue_with_same_cause(flake, facts)
        return ExtendIssue(shared.issue, test) if shared else FileIssue(test)
    relapse = _relapse(flake, facts, max(each.closed_at or each.opened_at for each in own))
    if relapse is None:
        return LeaveIssue.NO_RELAPSE
    # A person's issue excuses every error, so whyred reopens one only if whyred closed it.
    if not own[-1].detached and (own[-1].by_whyred or own[-1].retired):
        return ReopenIssue(own[-1].issue, test, relapse)
    return FileIssue(test, generation=len(own))


def decide_closing(
    quarantine: Quarantine | None, now: datetime, rulings: Collection[FlakeRulings] = ()
) -> CloseIssue | LeaveIssue:
    if quarantine is None or not quarantine.is_open:
        return LeaveIssue.NOT_OPEN
    current = {each.name: ruling for each in rulings if (ruling := each.current)}
    cleared = {
        name for name, ruling in current.items() if not ruling.flaky and ruling.at >= quarantine.opened_at
    }
    if quarantine.by_whyred and quarantine.tests and all(test.test in cleared for test in quarantine.tests):
        return CloseIssue.NOT_FLAKY
    if has_recovered(quarantine):
        return CloseIssue.RECOVERED
    return LeaveIssue.STILL_NEEDED if in_force(quarantine, now) else CloseIssue.EXPIRED


def title_signatures(quarantine: Quarantine) -> tuple[str, ...]:
    """Return the errors of the test in the issue's title, if another test could still join the issue."""
    can_be_joined = quarantine.by_whyred and quarantine.is_open
    has_room = 0 < len(quarantine.tests) < filing.MOST_TESTS
    return quarantine.tests[0].signatures if can_be_joined and has_room else ()


def _issue_with_same_cause(flake: Flake, facts: IssueFacts) -> Quarantine | None:
    for quarantine in facts.quarantines:
        others = filter(None, map(facts.title_flakes.get, title_signatures(quarantine)))
        if any(filing.has_one_cause(flake, other) for other in others):
            return quarantine
    return None


def _relapse(flake: Flake, facts: IssueFacts, closed_at: datetime) -> Sighting | None:
    for sighting in filing.trusted_evidence(flake):
        started = facts.run_starts.get(sighting.job.run_id, sighting.at)
        if is_relapse(sighting, run_created_at=started, closed_at=closed_at):
            return sighting
    return None
