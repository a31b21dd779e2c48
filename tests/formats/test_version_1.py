"""`v1/` is the table as format 1 wrote it for the demo's history. Never rewrite it: migrate instead."""

import gzip
import json
from datetime import datetime
from pathlib import Path

import pytest

from tests.support.history import History
from tests.support.pipeline import bare_workspace
from whyred.alerts.service.announcing import announce
from whyred.errors import WhyredError
from whyred.flakes.service.export import quarantine_list
from whyred.model.run import Scope
from whyred.ports.storage import Item

V1 = Path(__file__).parent / "v1"
EXPECTED = json.loads((V1 / "expected.json").read_text())


@pytest.fixture
def run(tmp_path):
    history = History(repository="example/tidetable")
    history.push()
    with bare_workspace(tmp_path, history) as run:
        run.clock.now = datetime.fromisoformat(EXPECTED["now"])
        for line in gzip.decompress((V1 / "items.jsonl.gz").read_bytes()).splitlines():
            row = json.loads(line)
            run.services.table.put(row.pop("pk"), Item(**row))
        yield run


def assert_state_is_as_expected(report):
    for name in ("streaks", "incidents", "flaky", "runs"):
        fields = EXPECTED[name][0].keys()
        assert [{field: entry[field] for field in fields} for entry in report[name]] == EXPECTED[name]


def test_it_answers_as_it_did(run):
    assert_state_is_as_expected(run.report())
    listed = quarantine_list(run.workspace().store, run.clock(), "pytorch")
    assert list(listed) == [EXPECTED["flaky"][0]["test"]]


def test_the_pipeline_carries_on_from_it_without_posting_again(run):
    workspace = run.workspace()
    workspace.request_review(Scope(kind="branch", name="main"))
    for incident in workspace.store.incidents().query():
        announce(incident, workspace.config, workspace.outbox)
    run.run_for(minutes=5)
    assert_state_is_as_expected(run.report())
    assert [write for write in run.slack.writes if write["method"] == "chat.postMessage"] == []


def test_an_item_of_a_newer_format_is_refused_by_name(run):
    run.services.table.put("branches#example/tidetable", Item("main", '{"v":2,"name":"main"}'))
    with pytest.raises(WhyredError, match="written by a newer whyred"):
        run.workspace().store.branches().get("main")
