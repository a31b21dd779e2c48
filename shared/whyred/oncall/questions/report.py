"""The stored state in the JSON form that scripts depend on. Fields may be added, never renamed."""

from typing import Any

from whyred.clock import Clock
from whyred.config import Config
from whyred.incidents.streaks import shown_streaks
from whyred.model.family import Streak
from whyred.model.flake import Flake
from whyred.model.handling import Handling
from whyred.model.incident import Incident
from whyred.model.run import RunSummary
from whyred.oncall.questions.incidents import HandledIncident, as_seen
from whyred.oncall.questions.reader import Reader
from whyred.oncall.questions.status import statuses
from whyred.ports.storage import Table
from whyred.store.partitions import served_repositories

Entry = dict[str, Any]


def state_report(table: Table, clock: Clock, config: Config) -> dict[str, Any]:
    """Report everything about every repository. Unlike the other questions, it reads the whole history."""
    report: dict[str, Any] = {name: [] for name in ("streaks", "incidents", "runs", "flaky", "flaky_jobs")}
    report["health"] = {}
    for served in served_repositories(table, clock).query():
        name = served.repository.name
        reader = Reader(table, clock, config, served)
        store = reader.store
        report["health"] |= {f"{name} {each.branch}": each.health.value for each in statuses(reader)}
        for branch in store.branches().query():
            streaks = shown_streaks(store.troubles(branch.name).query(), branch, config.thresholds)
            report["streaks"] += [streak_entry(name, streak) for streak in streaks]
        incidents = sorted(store.incidents().query(), key=lambda each: (each.began.moment, each.id))
        handlings = store.handling().items()
        report["incidents"] += [
            incident_entry(as_seen(each, handlings.get(each.id), reader.now)) for each in incidents
        ]
        report["runs"] += [run_entry(name, summary) for summary in store.summaries().query()]
        flakes = [flake for flake in store.flakes().query() if flake.is_flaky]
        report["flaky"] += _flaky_tests(name, flakes)
        report["flaky_jobs"] += [_flaky_job(name, flake) for flake in flakes if not flake.cause.test]
    return report


def streak_entry(repository: str, streak: Streak) -> Entry:
    return {
        "repository": repository,
        "job": streak.family,
        "branch": streak.branch,
        "first_bad_sha": streak.first_bad.sha,
        "last_good_sha": streak.last_good.sha if streak.last_good else None,
        "failures": streak.failures,
        "jobs": list(streak.jobs),
        "category": streak.cause.category.value,
        "line": streak.cause.line,
    }


def incident_entry(incident: Incident) -> Entry:
    if not isinstance(incident, HandledIncident):
        incident = as_seen(incident, Handling(), incident.last_seen.at)
    facts, suspects = incident.facts, incident.investigation.suspects if incident.investigation else ()
    return {
        "repository": incident.repository,
        "id": incident.id,
        "branch": incident.branch,
        "category": incident.cause.category.value,
        "line": incident.cause.line,
        "jobs": list(incident.jobs),
        "first_bad_sha": incident.first_bad.sha,
        "last_good_sha": incident.last_good.sha if incident.last_good else None,
        "suspects": [suspect.sha for suspect in suspects],
        "ending": incident.ending.value if incident.ending else None,
        "fixed_sha": incident.fixed.sha if incident.fixed else None,
        "tests": list(incident.tests),
        "failures": incident.failures,
        "relapses": incident.relapses,
        "blame": facts.blame.value if facts.blame else None,
        "kind": incident.kind.value,
        "reverted": incident.reverted,
        "merged_into": incident.merged_into,
        "owners": list(facts.owners),
    }


def handled_entry(incident: HandledIncident) -> Entry:
    """Extend `incident_entry` with times and with what people did, which differ between replays."""
    return incident_entry(incident) | {
        "began_at": incident.began.at,
        "opened_at": incident.opened_at,
        "ended_at": incident.ended_at,
        "handling": incident.handling,
        "facts": incident.facts,
    }


def run_entry(repository: str, summary: RunSummary) -> Entry:
    return {
        "repository": repository,
        "run_id": summary.run.id,
        "attempt": summary.attempt,
        "cancelled": list(summary.cancelled),
        "warnings": [{"message": warning.message, "count": warning.count} for warning in summary.warnings],
        "causes": [
            {
                "category": found.cause.category.value,
                "line": found.cause.line,
                "jobs": [job.job for job in found.jobs],
                "verdict": found.verdict.value,
                "evidence": found.evidence,
            }
            for found in summary.causes
        ],
    }


def _flaky_tests(repository: str, flakes: list[Flake]) -> list[Entry]:
    """Return one entry for each test, though a test can flake in several ways."""
    keys: dict[str, list[str]] = {}
    for flake in flakes:
        if flake.cause.test:
            keys.setdefault(flake.cause.test, []).append(flake.key)
    return [{"repository": repository, "test": test, "keys": keys[test]} for test in sorted(keys)]


def _flaky_job(repository: str, flake: Flake) -> Entry:
    return {"repository": repository, "key": flake.key, "jobs": list(flake.jobs), "line": flake.cause.line}
