"""A log that could not be downloaded is not taken for one that shows nothing."""

from click.testing import CliRunner

from tests.support.dashboard import PAGES, Caller
from tests.support.failures import compile_error
from tests.support.history import CI, History, Result, failed
from tests.support.notify import read
from tests.support.pipeline import pipeline
from whyred_cli.main import main


def test_every_surface_says_that_the_log_could_not_be_downloaded(tmp_path):
    history, unread = History(), failed(compile_error("rank", "score_of"), has_log=False)
    history.step({"test": Result()})
    history.step({"test": unread}, times=3)
    history.run(CI, {"test": unread}, pull=history.pull_request(42))
    history.wait(60)
    with pipeline(history, tmp_path, state=tmp_path / "state", reconcile=False) as run:
        (incident,) = run.run().workspace().store.incidents().query()
        caller, job = Caller(run.services).signed_in(), incident.sample
        pages = (
            "",
            f"/incidents/{incident.id}",
            f"/jobs/{job.job_id}/log",
            f"/runs/{job.run_id}",
            "/pulls/42",
        )
        said = {f"page {page}": caller.get(PAGES + page).text for page in pages}
        said["Slack"] = read(run.slack.messages[0])
        said["GitHub"] = " ".join(str(write["body"]) for write in run.github.writes)
    for command in ("status", f"incident {incident.id}", f"log {job.job_id}", f"run {job.run_id}", "pr 42"):
        said[command] = (
            CliRunner().invoke(main, [*command.split(), "--state", str(tmp_path / "state")]).output
        )
    for surface, text in said.items():
        words = " ".join(text.lower().split())
        assert "could not be downloaded" in words, surface
        assert "cause is visible" not in words, surface
