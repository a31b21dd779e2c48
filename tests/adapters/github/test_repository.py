import gzip
import io
import zipfile
from datetime import timedelta
from itertools import islice

import pytest

from tests.support.failures import DISK_FULL, patch
from tests.support.history import CI, START, History, Result, failed
from tests.support.standins import serve_github
from whyred.adapters.github.auth import TokenAuth
from whyred.adapters.github.client import GitHub
from whyred.errors import TryLater
from whyred.ports.refusals import Gone, NotFound
from whyred_cli.standins.faults import Kind


def one_run(results):
    history = History(writers=["Maintainer"])
    history.push()
    attempt = history.run(CI, results)
    history.wait(30)
    return history, attempt


def test_runs_get_past_the_cap_of_a_thousand(tmp_path):
    history, ids = History(), []
    for number in range(1250):
        ids.append(history.run(CI, {})["workflow_run"]["id"])
        history.wait(number % 3 == 0)
    with serve_github(history, tmp_path) as served:
        assert len(list(islice(served.repository.runs(created_from=START), 100))) == 100
        assert served.github.calls == 1
        assert [run["id"] for run in served.repository.runs(created_from=START)] == ids[::-1]
        minute = START + timedelta(minutes=1)
        assert len(list(served.repository.runs(created_from=minute, created_to=minute))) == 3
        assert list(served.repository.runs(created_from=START, branch="other")) == []


def test_long_lists_are_paged(tmp_path):
    noisy = Result(annotations=[("warning", f"w{n}") for n in range(130)])
    history, attempt = one_run({f"job {n}": Result(has_log=False) for n in range(230)} | {"noisy": noisy})
    with serve_github(history, tmp_path) as served:
        assert len(served.repository.jobs(attempt["workflow_run"]["id"], 1)) == 231
        for limit, expected in ((5, 5), (500, 130)):
            assert len(served.repository.annotations(attempt["jobs"]["noisy"]["id"], limit=limit)) == expected


def test_commits_and_comparisons_are_merged_across_pages(tmp_path):
    history = History()
    base = history.push()
    shas = [history.commit() for _ in range(260)]
    shas.append(history.commit("Wide", {f"src/{n}.py": patch("a", "b") for n in range(650)}))
    history.push()
    history.wait(1)
    with serve_github(history, tmp_path) as served:
        repository = served.repository
        assert [commit["sha"] for commit in repository.compare(base, "main", limit=999)["commits"]] == shas
        cut = repository.compare(base, shas[-1], limit=120)
        assert (len(cut["commits"]), cut["total_commits"]) == (120, 261)
        assert [commit["sha"] for commit in repository.commits("main", 150)] == shas[:-151:-1]
        assert len(repository.commit(shas[-1])["files"]) == 650
        for lookup in (repository.commit, repository.pulls_for_commit):
            with pytest.raises(NotFound):
                lookup("f" * 40)


def test_a_large_compressed_log_is_streamed(tmp_path):
    history, attempt = one_run({"test": failed(has_log=False)})
    job_id, text = attempt["jobs"]["test"]["id"], b"a line of the log\n" * 200_000
    history.files[f"logs/{job_id}.log.gz"] = gzip.compress(text)
    with serve_github(history, tmp_path) as served:
        chunks = list(served.repository.log(job_id))
    assert b"".join(chunks) == text
    assert max(map(len, chunks)) <= 256 * 1024


def test_a_missing_or_expired_log_raises_at_the_call(tmp_path):
    history, attempt = one_run({"lost": failed(has_log=False), "kept": failed(DISK_FULL)})
    with serve_github(history, tmp_path) as served:
        with pytest.raises(NotFound):
            served.repository.log(attempt["jobs"]["lost"]["id"])
        served.clock.advance(seconds=91 * 86400)
        with pytest.raises(Gone):
            served.repository.log(attempt["jobs"]["kept"]["id"])


def test_a_log_cut_short_is_transient(tmp_path):
    history, attempt = one_run({"test": failed(DISK_FULL)})
    job_id = attempt["jobs"]["test"]["id"]
    with serve_github(history, tmp_path) as served:
        for _ in ("the redirect", "the log"):
            served.server.faults.fail_next(Kind.DROP)
        with pytest.raises(TryLater, match="cut short"):
            list(served.repository.log(job_id))
        assert b"No space left" in b"".join(served.repository.log(job_id))


@pytest.mark.parametrize("kind", [Kind.DROP, Kind.ERROR_AFTER_WRITE])
def test_an_unanswered_write_is_not_repeated(tmp_path, kind):
    with serve_github(one_run({})[0], tmp_path) as served:
        served.server.faults.fail_next(kind, write=True)
        with pytest.raises(TryLater):
            served.repository.create_issue("Title", "Body")
        assert len(served.server.issues()) == 1


def test_a_read_on_a_dead_connection_is_made_again(tmp_path):
    with serve_github(one_run({})[0], tmp_path) as served:
        served.server.faults.fail_next(Kind.DROP)
        assert served.repository.info()["default_branch"] == "main"


def test_a_server_that_has_gone_is_transient(tmp_path):
    with serve_github(one_run({})[0], tmp_path) as served:
        served.repository.info()
    with pytest.raises(TryLater, match="No answer"):
        served.repository.info()


def test_a_renamed_repository_on_an_enterprise_server_is_followed(tmp_path):
    history, attempt = one_run({"test": failed(DISK_FULL)})
    with serve_github(history, tmp_path) as served:
        served.server.renamed["acme/old"] = "acme/widgets"
        github = GitHub(f"{served.server.url}/api/v3/", TokenAuth(served.server.token), served.clock)
        old = github.repository("acme/old")
        assert b"No space left" in b"".join(old.log(attempt["jobs"]["test"]["id"]))
        assert old.create_issue("Title", "Body")["number"] == 1
        assert [write["path"] for write in served.server.writes] == ["/repos/acme/widgets/issues"]


def test_files_artifacts_workflows_and_permissions(tmp_path):
    history, attempt = one_run({"test": Result()})
    history.file(".github/CODEOWNERS", "* @acme/core\n")
    history.artifact(attempt, "junit", {"report.xml": "<testsuite/>"})
    with serve_github(history, tmp_path) as served:
        repository = served.repository
        assert repository.file(".github/CODEOWNERS") == b"* @acme/core\n"
        assert [repository.file(path) for path in ("CODEOWNERS", ".github")] == [None, None]
        (artifact,) = repository.artifacts(attempt["workflow_run"]["id"])
        archive = zipfile.ZipFile(io.BytesIO(b"".join(repository.artifact_zip(artifact["id"]))))
        assert (artifact["name"], archive.namelist()) == ("junit", ["report.xml"])
        assert repository.workflows() == [repository.workflow(CI.id)]
        assert [repository.can_write(login) for login in ("maintainer", "whyred[bot]")] == [True, False]


def test_a_branch_name_with_special_characters(tmp_path):
    history = History()
    history.switch("release/1.0#rc+é")
    history.step({})
    with serve_github(history, tmp_path) as served:
        assert served.repository.branch_head(history.branch) == history.head
        assert served.repository.compare(history.head, history.branch)["status"] == "identical"
