from tests.support import failures
from tests.support.history import CI, History, Result, failed
from tests.support.history_jobs import EXIT_1
from tests.support.pipeline import pipeline, replay_history
from whyred.logs.service.compressed import log_key, read_compressed, write_compressed
from whyred.logs.service.job_logs import HeadAndTail
from whyred.logs.steps import OMISSION_MARKER


def one_run(result):
    history = History()
    history.push()
    return history, history.run(CI, {"test": result})["jobs"]["test"]["id"]


def test_a_log_is_stored_redacted(tmp_path):
    token = "ghp_" + "a1B2" * 9
    history, job_id = one_run(failed(failures.plain(f"fatal: could not read from remote with {token}")))
    with pipeline(history, tmp_path) as run:
        report = run.run().report()
        stored = b"".join(read_compressed(run.services.blobs, log_key("acme/widgets", job_id)))
    assert b"could not read from remote with [redacted]" in stored
    assert token not in str(report)


def test_a_missing_log_is_awaited_for_ten_minutes_and_then_annotations_serve(tmp_path):
    notes = [("failure", EXIT_1), ("failure", "src/a.c:3:1: error: unknown type name 'frame'")]
    history, job_id = one_run(failed(has_log=False, annotations=notes, minutes=5))
    with pipeline(history, tmp_path) as run:
        run.run_for(minutes=14)
        assert run.report()["runs"] == []
        run.run_for(minutes=5)
        assert "unknown type name" in run.report()["runs"][0]["causes"][0]["line"]
        assert not run.services.blobs.exists(log_key("acme/widgets", job_id))


def test_the_last_green_log_rules_out_noise_where_no_rule_applies(tmp_path):
    noise, history = {"Test": ["probe failed: optional accelerator is missing, error ignored"]}, History()
    history.step({"test": Result(output=noise)})
    history.step({"test": failed(failures.plain("ledger totals do not match", *noise["Test"]))})
    assert replay_history(history, tmp_path)["runs"][0]["causes"][0]["line"] == "ledger totals do not match"


def test_past_the_limit_head_and_tail_are_kept_and_the_cut_is_marked():
    chunks = [b"%03d\n" % number for number in range(100)]
    assert b"".join(HeadAndTail(chunks, limit=400, tail=40)) == b"".join(chunks)
    cut = HeadAndTail(chunks, limit=80, tail=40)
    lines = b"".join(cut).splitlines()
    assert (lines[:10], lines[-10:]) == (b"".join(chunks[:10]).split(), b"".join(chunks[-10:]).split())
    assert (lines[11].startswith(OMISSION_MARKER), cut.omitted) == (True, 320)


def test_a_log_that_compresses_well_is_read_in_bounded_chunks(tmp_path):
    with pipeline(one_run(Result())[0], tmp_path) as run:
        write_compressed(run.services.blobs, "v1/logs/zeros", [bytes(1 << 20)] * 20)
        sizes = [len(chunk) for chunk in read_compressed(run.services.blobs, "v1/logs/zeros")]
    assert (sum(sizes), max(sizes)) == (20 << 20, 1 << 20)
