import json
from pathlib import Path

from tests.support.history import History
from tests.support.pipeline import bare_workspace, take_messages
from whyred.pipeline.download import DownloadMessage as ForDownload
from whyred.pipeline.track import TrackMessage as ForTrack
from whyred.ports.storage import QueueName, SecretName

EVENTS = Path(__file__).parents[2] / "events"


def test_each_handler_acts_on_its_sample_event(tmp_path):
    history = History()
    history.push()
    history.pull_request(7)
    with bare_workspace(tmp_path, history) as run:
        run.services.secrets[SecretName.WEBHOOK] = {"current": "sample-secret"}

        def invoke(function):
            return run.host.invoke(function, json.loads((EVENTS / f"{function}.json").read_text()))

        assert invoke("intake")["statusCode"] == 202
        assert [m.job.name for m in take_messages(run.services, QueueName.DOWNLOAD, ForDownload)] == ["lint"]
        for function in ("download", "classify", "track", "notify"):
            assert invoke(function) == {"batchItemFailures": []}
        found = take_messages(run.services, QueueName.TRACK, ForTrack)
        assert [(m.result.name, m.result.outcome) for m in found] == [("build", "failed")]
        stored = run.workspace().store.results(found[0].run.sha).query()
        assert {result.name: result.outcome for result in stored} == {"lint": "passed", "build": "failed"}
        assert "pack_frame" in run.github.comments(7)[0]["body"]
        calls = sum(run.github.requests.values())
        invoke("reconcile")
        assert sum(run.github.requests.values()) > calls
        assert invoke("api")["statusCode"] == 401
