import pytest

from whyred.diagnosis.engine import diagnose
from whyred.diagnosis.passes import passed_tests
from whyred.logs.prefixes import without_closing_prefixes, without_prefix

GO_TEST = """\
=== RUN   TestOven
=== RUN   TestOven/preheats
    oven_test.go:31: reached 140 degrees, want 220
--- FAIL: TestOven (0.02s)
    --- FAIL: TestOven/preheats (0.02s)
=== RUN   TestTimer
--- PASS: TestTimer (0.00s)

FAIL
FAIL\texample.org/bakery\t0.031s
"""
STAMP = "2026-03-02T09:14:00.4410070Z "
# Each takes the number of the line.
PREFIXES = {
    "syslog": lambda n: f"Mar  {1 + n // 8} 23:59:{n % 60:02} ",
    "new-month": lambda n: f"{'Jan 31' if n < 5 else 'Feb 01'} 00:00:{n % 60:02} ",
    "go-log": lambda n: f"2026/03/02 09:14:{n % 60:02} ",
    "python-logging": lambda n: f"2026-03-02 09:14:{n % 60:02},{n * 7 % 1000:03} - runner - INFO - ",
    "airflow": lambda n: f"[2026-03-02, 09:14:{n % 60:02} UTC] {{subprocess.py:93}} INFO - ",
    "glog": lambda n: f"I0302 09:14:{n % 60:02}.{n:06}    4121 exec.go:88] ",
    "offset": lambda n: f"2026-03-02T09:14:{n % 60:02}+01:00 ",
    "twelve-hours": lambda n: f"9:14:{n % 60:02} AM: ",
    "ctime": lambda n: f"[Mon Mar  2 09:14:{n % 60:02} 2026] ",
    "elapsed": lambda n: f"[{n * 13:5}s] ",
    "uptime": lambda n: f"[{n * 1.7:12.6f}] ",
    "minutes": lambda n: f"{98 + n // 3}:{n % 60:02}.{n * 7 % 100:02} ",
    "epoch": lambda n: f"{1772442840 + n} ",
    "teamcity": lambda n: f"[09:14:{n % 60:02}] :\t [Step 2/3] ",
    "worker": lambda n: f"[worker-{n % 3}] 09:14:{n % 60:02} | ",
    "compose": lambda n: f"{('oven', 'mixer')[n % 2]:8}| ",
    "coloured": lambda n: f"\x1b[3{2 + n % 4}moven-1  |\x1b[0m ",
    "browser": lambda n: f"[{('firefox 140.0', 'chrome 131.0')[n % 2]} linux #0-{n % 2}] ",
    "pod": lambda n: "[pod/e2e-7d9f8/runner] ",
    "packer": lambda n: "    amazon-ebs.builder: ",
    "remote": lambda n: "remote: ",
    "host": lambda n: "builder7 stdout F ",
    "ray": lambda n: "(Trainer pid=4121) ",
    "buildkite": lambda n: f"\x1b_bk;t={1772442840000 + n}\x07",
    "gitlab": lambda n: f"2026-03-02T09:14:{n % 60:02}.441007Z 01O ",
}


def prefixed(text, prefix, before=""):
    return "".join(f"{before}{prefix(n)}{line}" for n, line in enumerate(text.splitlines(keepends=True)))


def summary(log):
    diagnosis = diagnose([log.encode()])
    return diagnosis.tests, [(one.category, one.line_number, one.signature) for one in diagnosis.failures]


@pytest.mark.parametrize("name", PREFIXES)
@pytest.mark.parametrize("ending", ["\n", "\r\n"], ids=["lf", "crlf"])
def test_a_log_with_a_prefix_reads_like_the_bare_one(name, ending):
    log = prefixed(GO_TEST.replace("\n", ending), PREFIXES[name])

    assert summary(log) == summary(GO_TEST)
    assert passed_tests([log.encode()]) == {"TestTimer"}


@pytest.mark.parametrize("name", ["syslog", "python-logging", "compose", "remote"])
def test_a_logger_may_relay_only_the_end_of_a_step(name):
    build = "".join(f"{STAMP}built unit {n} of the {'very ' * (n % 5)}long list\n" for n in range(2000))
    log = build + prefixed(GO_TEST * 2, PREFIXES[name], STAMP) + f"{STAMP}make: *** [e2e] Error 1\n"

    assert diagnose([log.encode()]).tests == ("TestOven/preheats",)


def test_githubs_own_timestamp_stays():
    log = prefixed(GO_TEST, PREFIXES["syslog"], STAMP)

    assert without_prefix(log.encode()).decode() == prefixed(GO_TEST, lambda _: STAMP)


def test_an_error_level_stays_on_its_line():
    log = prefixed(GO_TEST * 2, lambda n: f"09:14:{n:02} {'ERROR' if n == 8 else 'INFO'} - ")

    assert without_prefix(log.encode()).splitlines()[7:10] == [
        b"",
        b"ERROR - FAIL",
        GO_TEST.encode().splitlines()[9],
    ]


@pytest.mark.parametrize(
    "line",
    [
        "FAILED tests/test_oven.py::test_{n} - assert {n} == 0",
        "src/oven.c:{n}:3: error: no member named 'door'",
        "npm ERR! {indent}{word}",
        "[ERROR] {indent}{word}",
        "[\x1b[1;33mWARNING\x1b[m] {indent}{word}",
        "E {indent}{word}",
        "+ {indent}{word}",
        "{n} | {indent}{word}",
        "   Compiling {word} v1.{n}.0",
        "[ {n}%] Building {word}",
        "[ RUN      ] Oven.{word}",
        "ok {n} - {word}",
        "warning: {indent}{word}",
    ],
)
def test_what_a_tool_itself_repeats_is_no_prefix(line):
    words = ["flour", "yeast", "salt", "water", "sugar"]
    lines = (line.format(n=n, word=words[n % 5], indent="  " * (n % 3)) for n in range(30))
    log = "\n".join([*lines, ""]).encode()

    assert without_closing_prefixes(without_prefix(log)) == log


def test_buildkites_hooks_are_not_searched_for_the_cause():
    log = (
        "~~~ Preparing working directory\nerror: could not lock config file\n~~~ Running commands\n$ make\n"
        "oven.c:3:1: error: unknown type name 'Tray'\n🚨 Error: The command exited with status 2\n"
        "~~~ Running global pre-exit hook\ntar: cache.tgz: Cannot write: No space left on device\n"
    )

    assert [
        one.line_number for one in diagnose([prefixed(log, PREFIXES["buildkite"]).encode()]).failures
    ] == [5]
