"""How long do jobs wait, which machines fail them, and which jobs have become slower?"""

from datetime import datetime

from whyred.model.incident import IncidentKind
from whyred.oncall.questions.incidents import HandledIncident, open_incidents, with_handlings
from whyred.oncall.questions.names import matching, typed
from whyred.oncall.questions.reader import Answer, Reader
from whyred.runners.service.report import runner_report
from whyred.runners.usage import RunnerReport


class RunnersAnswer(Answer, RunnerReport):
    incidents: tuple[HandledIncident, ...]  # the open ones about a machine or a pool


def runners(reader: Reader, since: datetime, name: str | None = None) -> RunnersAnswer:
    """`name` narrows the answer to the machines and pools that it matches."""
    report = runner_report(reader.store, since)
    incidents = [
        incident
        for branch in reader.branch_names()
        for incident in open_incidents(reader, branch)
        if incident.kind in (IncidentKind.RUNNER, IncidentKind.WAIT)
    ]
    if name:
        known = [each.name for each in (*report.pools, *report.machines)] + [
            each.subject for each in incidents
        ]
        named = set(matching(typed(name, "runner"), known))
        incidents = [each for each in incidents if each.subject in named]
        narrowed = {
            "pools": tuple(each for each in report.pools if each.name in named),
            "machines": tuple(each for each in report.machines if each.name in named),
            "slower": (),
        }
        report = report.model_copy(update=narrowed)
    return RunnersAnswer(
        repository=reader.repository,
        freshness=reader.freshness,
        incidents=tuple(with_handlings(reader, incidents)),
        **dict(report),
    )
