import pytest

from tests.support.history import History, Result, write_recording
from tests.support.oncall import JOBS
from tests.support.pipeline import pipeline
from whyred.errors import BadInput
from whyred.logs.service.compressed import write_compressed
from whyred.oncall.questions.flakes import flake_history, ranked_flakes
from whyred.oncall.questions.jobs import job_history
from whyred.oncall.questions.logs import job_log, log_lines, log_page
from whyred.oncall.questions.names import Ambiguous, NothingNamed
from whyred.oncall.questions.reader import ask_each, open_reader, open_readers
from whyred.oncall.questions.runs import commit_answer, pull_answer, run_answer

SITE = "https://github.com/acme/widgets"


def test_a_job_is_found_by_words_a_shards_name_or_an_address(reader, world):
    address = f"{SITE}/actions/runs/{world.run_id('start')}/job/{world.job_id('start', JOBS[3])}?pr=1#step:4"
    for text in ("TEST", JOBS[2], address):
        assert job_history(reader, text).family == "CI / test"


def test_a_jobs_history_is_newest_first_with_its_streak_and_incident(reader, world, rounding):
    history = job_history(reader, "test", limit=4)
    assert [result.sha for result in history.results] == [world.shas["head"]] * 2 + [world.shas["worse"]] * 2
    assert [streak.failures for streak in history.streaks] == [3]
    assert [incident.id for incident in history.incidents] == [rounding.id]


def test_matrix_legs_must_be_told_apart(reader):
    with pytest.raises(Ambiguous, match=r"e2e \(windows\)"):
        job_history(reader, "e2e")


def test_a_commit_tells_what_it_broke_and_fixed(reader, world):
    broke, fixed = (
        commit_answer(reader, world.shas["broke"][:7].upper()),
        commit_answer(reader, world.shas["fixed"]),
    )
    assert (broke.commit.title, [result.job for result in broke.failed]) == (
        "Rename the total",
        ["CI / build"],
    )
    assert len(broke.began) == 1
    assert (fixed.fixed, fixed.began, broke.fixed) == (broke.began, (), ())


def test_a_commit_that_passed_on_a_rerun_has_no_failure(reader, world):
    answer = commit_answer(reader, f"{SITE}/commit/{world.shas['flaked 0']}")
    assert (answer.jobs.passed, answer.failed) == (len(JOBS), ())


def test_a_branchs_name_means_its_head_and_a_pull_requests_commit_is_found_too(reader, world):
    assert commit_answer(reader, "main").commit.sha == world.shas["head"]
    pull = commit_answer(reader, world.shas["pull"][:8])
    assert (pull.branches, pull.jobs.failed) == ((), 2)


def test_a_mistyped_sha_suggests_the_commit(reader, world):
    sha = world.shas["bad"][:7]
    with pytest.raises(NothingNamed, match=f"Did you mean {sha}"):
        commit_answer(reader, sha[:3] + ("0" if sha[3] != "0" else "1") + sha[4:])
    with pytest.raises(BadInput):
        commit_answer(reader, "xyz")


def test_a_run_shows_its_latest_attempt_unless_another_is_named(reader, world):
    run_id = world.run_id("flaked 2")
    latest, first = (
        run_answer(reader, str(run_id)),
        run_answer(reader, f"{SITE}/actions/runs/{run_id}/attempts/1"),
    )
    assert (latest.attempt, latest.conclusion, latest.summary, latest.jobs.failed) == (2, "success", None, 0)
    assert (first.conclusion, first.jobs.failed, latest.earlier) == ("failure", 1, (first.summary,))
    with pytest.raises(NothingNamed, match="no attempt 3"):
        run_answer(reader, str(run_id), 3)


def test_a_pull_request_tells_its_own_failures_from_the_bases(reader):
    answer = pull_answer(reader, f"{SITE}/pull/7/files")
    verdicts = {cause.cause.category: cause.verdict for each in answer.summaries for cause in each.causes}
    assert verdicts == {"lint": "new", "test": "broken_on_base"}


def test_a_pull_request_that_never_failed_differs_from_one_that_never_ran(reader):
    assert pull_answer(reader, "#8").jobs.passed == len(JOBS)
    with pytest.raises(NothingNamed):
        pull_answer(reader, "9")


def test_flakes_are_ranked_by_time_lost(reader):
    (race,) = reader.store.flakes().query()
    for key, minutes in (("cheap", 0.5), ("costly", 900)):
        reader.store.flakes().put(key, race.model_copy(update={"key": key, "minutes_lost": minutes}))
    assert [flake.key for flake in ranked_flakes(reader).flakes] == ["costly", race.key, "cheap"]
    assert ([flake.key for flake in ranked_flakes(reader, limit=1, offset=2).flakes]) == ["cheap"]
    assert [other.key for other in flake_history(reader, "test_race").others] == [race.key, "cheap"]


def test_a_flakes_history_has_its_sightings_and_quarantine(reader, world):
    answer = flake_history(reader, "RACE")
    assert [each.sha for each in answer.sightings] == [world.shas[f"flaked {number}"] for number in (2, 1, 0)]
    assert answer.flake.quarantine_issue == reader.store.quarantines().query()[0].issue


def test_a_flake_is_found_by_its_error(reader):
    assert flake_history(reader, "lock was not released").flake.name.endswith("test_race")


def test_a_log_page_opens_at_the_error_under_the_number_that_the_diagnosis_gives(reader, services, world):
    log = job_log(reader, f"{SITE}/actions/runs/{world.run_id('broke')}")
    page = log_page(services.blobs, log, count=5)
    assert page.lines[log.failures[0].line_number - page.first_line] == log.failures[0].line
    assert (len(page.lines), page.total_lines) == (5, len(list(log_lines(services.blobs, log))))


def test_a_log_is_read_without_timestamps_or_terminal_codes_whatever_its_bytes(reader, services, world):
    log = job_log(reader, str(world.job_id("broke", "build")))
    text = (
        b"\xef\xbb\xbf2026-03-02T09:00:00.1234567Z \x1b[31mred\x1b[0m\r\n\xff\n" + b"x" * 3_000_000 + b"\nend"
    )
    write_compressed(services.blobs, log.log_key, [text])
    red, undecodable, endless, end = log_lines(services.blobs, log)
    assert (red, undecodable, end) == ("red", "\ufffd", "end")
    assert (len(endless) < 70_000, endless[-1]) == (True, "…")


def test_a_missing_log_says_why(reader, services, world):
    with pytest.raises(NothingNamed, match="Only the logs of failed jobs"):
        job_log(reader, str(world.job_id("start", "build")))
    with pytest.raises(NothingNamed, match="id of a run"):
        job_log(reader, str(world.run_id("broke")))
    log = job_log(reader, str(world.job_id("broke", "build")))
    with pytest.raises(NothingNamed, match="expired"):
        log_lines(services.blobs, log.model_copy(update={"log_key": "v1/logs/gone"}))


def test_among_repositories_an_id_finds_its_own_and_an_address_is_exact(tmp_path):
    shop, admin = History(1, repository="acme/shop-web"), History(2, repository="acme/shop-admin")
    shas = [history.step({"test": Result()}) for history in (shop, admin)]
    with pipeline(None, write_recording(tmp_path, shop, admin), reconcile=False) as run:
        sources = run.run().services.table, run.clock, run.services.config
        found = ask_each(open_readers(*sources), lambda reader: commit_answer(reader, shas[1][:7]))
        assert found.repository.name == open_reader(*sources, "ADMIN").repository.name == "acme/shop-admin"
        with pytest.raises(Ambiguous):
            open_reader(*sources)
        for partial in ("https://github.com/acme/shop-w/pull/1", "acme/shop-w"):
            with pytest.raises(NothingNamed):
                open_reader(*sources, partial)
