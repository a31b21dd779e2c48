"""Made-up incidents, and a way to show them to `notify` without the rest of the pipeline."""

from contextlib import contextmanager
from datetime import timedelta

from tests.support.history import START
from tests.support.pipeline import DEFAULT_CONFIG, bare_workspace
from whyred.adapters.slack.incident_view import IncidentView
from whyred.config import Config
from whyred.errors import TryLater
from whyred.incidents.service.saving import save_incident
from whyred.messages.notices import IncidentRouted
from whyred.model.blame import Investigation, Suspect
from whyred.model.family import Point
from whyred.model.incident import Affected, Incident
from whyred.model.repository import Repository
from whyred.model.result import Cause, JobRef
from whyred_cli.slack_preview import message_lines
from whyred_functions.notify.handler import notify

REPOSITORY = Repository(name="acme/widgets", default_branch="main", url="https://github.com/acme/widgets")
JOBS = ("CI / test (3.12)", "CI / test (3.13)", "CI / native")
ROUNDING = Cause(
    category="test",
    signature="rounding",
    line="FAILED tests/test_ledger.py::test_rounding - AssertionError: 9.99 != 10.0",
    message="AssertionError: 9.99 != 10.0",
    test="tests/test_ledger.py::test_rounding",
    file="tests/test_ledger.py",
)


def sha(seq):
    return f"{seq:02}abcde" + "0" * 33


def point(seq):
    at = START + timedelta(minutes=30 * seq)
    return Point(seq=seq, run_number=seq, sha=sha(seq), run_created_at=at, at=at)


def affected(*states, **fields):
    names = [*JOBS, *(f"CI / job {number}" for number in range(len(states)))]
    pairs = zip(names, states, strict=False)
    return tuple(Affected(family=job, progress=state, since=sha(5), **fields) for job, state in pairs)


def incident(**fields):
    job = JobRef(job=JOBS[0], job_id=71, run_id=7)
    usual = {
        "id": "a1",
        "repository": REPOSITORY.name,
        "branch": "main",
        "key": "rounding",
        "step": "Test",
        "keys": ("rounding",),
        "cause": ROUNDING,
        "jobs": JOBS,
        "workflows": ("CI",),
        "failures": 3,
        "affected": affected("failing", "failing", "failing"),
        "sample": job,
        "latest": job,
        "began": point(5),
        "first_bad": point(5),
        "last_seen": point(5),
        "last_good": point(2),
        "opened_at": point(5).at,
    }
    return Incident(**usual | fields)


def fixed(**fields):
    return incident(**{"ending": "fixed", "fixed": point(7), "ended_at": point(7).at} | fields)


def relapsed(**fields):
    return incident(**{"relapses": 1, "first_bad": point(9), "last_seen": point(9)} | fields)


def blaming(*, strong=True, **fields):
    reasons = ("removes `round_half` from `src/ledger.py`",)
    suspect = Suspect(sha=sha(4), title="Tidy up", author="dev-1", pull=12, reasons=reasons, strong=strong)
    return Investigation(**{"subject": "", "suspects": (suspect, Suspect(sha=sha(5))), "commits": 3} | fields)


def view(shown=None, **fields):
    return IncidentView(shown or incident(), REPOSITORY, point(6).at, **fields)


def read(message):
    """What a person sees of a rendered or a posted message."""
    body = message if isinstance(message, dict) else {"text": message.text, "blocks": message.blocks}
    return "\n".join(line.plain for line in message_lines(body, point(6).at))


@contextmanager
def channel(folder, slack_settings="", **options):
    """`slack_settings` follow `channel = "#ci"`, and may go on with further tables."""
    config = DEFAULT_CONFIG.replace("[github]", f"{slack_settings}\n[github]")
    with bare_workspace(folder, config=config, **options) as run:
        run.keep = lambda shown: _keep(run, shown)
        run.show = lambda shown, **options: _show(run, shown, **options)
        run.announce = lambda shown, **options: _announce(run, shown, **options)
        yield run


def until_done(run, notice):
    """As the queue does: a delayed notice comes back."""
    for _ in range(5):
        try:
            return notify(notice, run.services)
        except TryLater as delay:
            run.clock.advance(seconds=delay.seconds or 30)
    raise AssertionError("the notice was never done")


def count_items_read(run, monkeypatch):
    """Return a list that gains each item which the table gives from now on."""
    items, table = [], run.services.table

    def counting(read):
        def counted(*arguments, **named):
            found = read(*arguments, **named)
            items.extend(found if isinstance(found, list) else [found])
            return found

        return counted

    for name in ("get", "get_many", "query"):
        monkeypatch.setattr(table, name, counting(getattr(table, name)))
    return items


def routed(run, shown, to="#ci"):
    return IncidentRouted(**run.workspace().envelope, incident_id=shown.id, channel=to)


def _keep(run, shown):
    workspace = run.workspace()
    save_incident(
        shown, None, workspace.store, Config(), workspace.outbox
    )  # which has nowhere to announce it


def _show(run, shown, *, to="#ci", seconds=30):
    """Hand the incident straight to one destination."""
    _keep(run, shown)
    run.clock.advance(seconds=seconds)
    until_done(run, routed(run, shown, to))


def _announce(run, shown, *, seconds=30):
    """Send the incident through the routes and the queue, and let some time pass."""
    workspace = run.workspace(shown.repository)
    save_incident(shown, None, workspace.store, workspace.config, workspace.outbox)
    run.run_for(seconds=seconds)
