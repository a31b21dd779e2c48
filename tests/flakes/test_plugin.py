import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.support.flaky import run_pytest
from whyred.diagnosis.engine import diagnose
from whyred.errors import BadInput
from whyred.flakes.quarantine.known_errors import is_known
from whyred.flakes.quarantine.listing import ListedTest, fetch, parse_list, shown_source

TESTS = """
import os, subprocess, sys, unittest, pytest

BROKEN = os.environ.get("BROKEN")

def test_drain():
    raise TypeError("drain() takes no timeout") if BROKEN else TimeoutError("not drained after 2.71 s")

def test_calm(): pass

@pytest.fixture
def server():
    yield
    raise OSError("port 40123 is still bound")

def test_serves(server): pass

def test_child():
    error = "KeyError('rank')" if BROKEN else "AssertionError('barrier left early')"
    code = subprocess.run([sys.executable, "-Sc", f"raise {error}"]).returncode
    if code:
        raise RuntimeError(f"Process 0 exited with error code {code}")

class Cart(unittest.TestCase):
    def test_totals(self):
        self.assertEqual(3, 4)
"""
REASONS = {
    "test_q.py::test_drain": "TimeoutError: not drained after 5.02 s",
    "test_q.py::test_calm": "AssertionError: restless",
    "test_q.py::test_serves": "OSError: port 51000 is still bound",
    "test_q.py::test_child": "AssertionError: barrier left early",
    "test_totals (__main__.Cart)": "AssertionError: 5 != 6",
}
LIST = json.dumps(
    {"version": 1, "tests": [{"test": test, "reasons": [why]} for test, why in REASONS.items()]}
)
ASK = "--whyred-quarantine=list.json"


@pytest.fixture
def project(tmp_path):
    (tmp_path / "test_q.py").write_text(TESTS)
    (tmp_path / "list.json").write_text(LIST)
    return tmp_path


def outcomes(run):
    lines = [
        line.split(": ")[1:] for line in run.stdout.splitlines() if line.startswith("whyred: quarantined")
    ]
    return {test.rpartition("::")[2]: outcome.removeprefix("quarantined test ") for outcome, test in lines}


@pytest.mark.parametrize("workers", [(), ("-p", "xdist.plugin", "-n2")], ids=["alone", "xdist"])
def test_known_failures_do_not_fail_the_run(project, workers):
    run = run_pytest(project, ASK, *workers)
    assert run.returncode == 0, run.stdout
    excused = dict.fromkeys(("test_drain", "test_serves", "test_child", "test_totals"), "failed as known")
    assert outcomes(run) == {**excused, "test_calm": "passed"}


def test_a_failure_for_a_new_reason_does(project):
    run = run_pytest(project, ASK, BROKEN="1")
    assert run.returncode == 1
    new = {test for test, outcome in outcomes(run).items() if outcome == "failed for a new reason"}
    assert new == {"test_drain", "test_child"}


def test_quarantined_tests_can_be_skipped_instead(project):
    (project / "pytest.ini").write_text("[pytest]\nwhyred_quarantine = list.json")
    run = run_pytest(project, "--whyred-skip", BROKEN="1")
    assert (run.returncode, list(outcomes(run).values())) == (0, ["skipped"] * 5)


def test_pytorchs_form_excuses_any_failure_on_its_platforms_only(project):
    platforms = {"test_drain": ["mac"], "test_totals (__main__.Cart)": ["win"], "test_child": ["rocm"]}
    listed = {test: ["7", "https://github.test/7", names] for test, names in platforms.items()}
    (project / "list.json").write_text(json.dumps(listed), encoding="utf-16")
    run = run_pytest(project, "--whyred-platform=macOS,rocm", WHYRED_QUARANTINE="list.json", BROKEN="1")
    assert outcomes(run) == {"test_drain": "failed as known", "test_child": "failed as known"}
    assert "FAILED test_q.py::Cart::test_totals" in run.stdout


def test_an_unreadable_list_warns_and_quarantines_nothing(project):
    (project / "list.json").write_text(LIST[:-5])
    run = run_pytest(project, ASK, "-q", "-Werror")
    assert "whyred: warning: nothing is quarantined: cannot read list.json: it is not JSON" in run.stdout
    assert (run.returncode, outcomes(run)) == (1, {})


def test_it_does_nothing_unless_asked(project):
    run = run_pytest(project)
    assert run.returncode == 1
    assert "whyred:" not in run.stdout


def test_it_imports_nothing_but_the_standard_library():
    script = (
        "import sys, pytest; before = set(sys.modules); import whyred.flakes.quarantine.pytest_hooks;"
        "print({name.split('.')[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "{'whyred'}"


@pytest.fixture
def server(monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            listening.seen.append((self.path, self.headers["Authorization"]))
            self.send_response({"/list": 200, "/moved": 302}.get(self.path, 401))
            self.send_header("Location", "/list")
            self.end_headers()
            self.wfile.write(LIST.encode())

        def log_message(self, *_):
            pass

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as listening:
        listening.seen, listening.url = [], f"http://127.0.0.1:{listening.server_port}"
        threading.Thread(target=listening.serve_forever, args=(0.01,), daemon=True).start()
        yield listening
        listening.shutdown()


def test_the_token_is_not_forwarded_on_a_redirect(project, server):
    run = run_pytest(project, f"--whyred-quarantine={server.url}/moved", WHYRED_TOKEN="t0ken")
    assert run.returncode == 0
    assert server.seen == [("/moved", "Bearer t0ken"), ("/list", None)]


def test_a_refusal_is_named(server):
    with pytest.raises(BadInput, match="answered 401"):
        fetch(f"{server.url}/private")


def test_a_token_is_never_sent_in_the_clear_to_another_machine(server, monkeypatch):
    monkeypatch.setattr("whyred.flakes.quarantine.listing._LOOPBACK", ())
    with pytest.raises(BadInput, match="https only"):
        fetch(f"{server.url}/list", "t0ken")
    assert server.seen == []


def test_a_warning_shows_no_credential():
    assert shown_source("https://me:pw@ci.test/list?token=1") == "https://ci.test/list"


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("[]", "not a JSON object"),
        ('{"version": 2, "tests": []}', "upgrade"),
        ('{"version": 1}', '"tests"'),
        ('{"version": 1, "tests": [{"test": "a", "reasons": "x"}]}', "list of texts"),
        ('{"message": "Not Found"}', "issue number"),
        ("[" * 100_000, "not JSON"),
    ],
    ids=range(6),
)
def test_a_malformed_list_is_refused_whole(text, says):
    with pytest.raises(BadInput, match=says):
        parse_list(text.encode())


def test_a_known_error_that_was_only_printed_excuses_no_other():
    entry = ListedTest("t", reasons=("ValueError: busy",))
    printed = 'Traceback (most recent call last):\n  File "a.py", line 1\nValueError: busy\n'
    assert is_known(entry, ["RuntimeError: Process 1 exited with error code 10"], printed)
    assert not is_known(entry, ["KeyError: 'rank'"], printed)


def test_an_error_that_pytest_cut_short_is_known_by_its_beginning():
    entry = ListedTest("t", reasons=("ConnectionError: the broker clo...",))
    assert is_known(entry, ["ConnectionError: the broker closed the channel"])
    assert not is_known(entry, ["ConnectionError: no route to host"])


def test_another_assertion_with_the_same_first_line_is_not_excused(tmp_path):
    (tmp_path / "test_till.py").write_text(
        "import os\n"
        "def test_close():\n"
        "    waiting, unpaid = map(int, os.environ['LEFT'].split())\n"
        "    assert waiting == 0\n"
        "    assert unpaid == 0\n"
    )
    (failure,) = diagnose([run_pytest(tmp_path, LEFT="4 0").stdout.encode()]).failures
    entry = {"test": failure.test, "signatures": [failure.signature], "reasons": [failure.message]}
    (tmp_path / "till.json").write_text(json.dumps({"version": 1, "tests": [entry]}))
    runs = [run_pytest(tmp_path, "--whyred-quarantine=till.json", LEFT=left) for left in ("7 0", "0 4")]
    assert [run.returncode for run in runs] == [0, 1]
