import pytest

from whyred.blame.output import failed_step_output
from whyred.blame.paths import FailureLocation, PathSources, in_directory, locate_failure
from whyred.model.result import Cause

ROOT = "/home/runner/work/shop/shop"
JEST = Cause(file="test/cart.test.ts"), "npx jest test/cart.test.ts"
IN_WEB = "web/test/cart.test.ts", "web"
TWO_PROJECTS = ["admin/test/cart.test.ts", "web/test/cart.test.ts"]
GO = Cause(file="tax_test.go", test="TestTax"), "go test example.org/shop/svc/tax -run TestTax"
GO_OUTPUT = [
    "FAIL\texample.org/shop/svc/api",
    "    tax_test.go:7: wrong",
    "FAIL\texample.org/shop/svc/tax\t0.1s",
]
JAVA = Cause(test="acme.VatTest.rounds"), "mvn test -Dtest=VatTest#rounds"
JAVA_FILE = "billing/src/test/java/acme/VatTest.java"


@pytest.mark.parametrize(
    ("failure", "sources", "location"),
    [
        (JEST, {"directory": "web", "files": TWO_PROJECTS}, IN_WEB),
        (JEST, {"output": ["##[group]Run cd web && npm test"]}, IN_WEB),
        (JEST, {"output": [f" RUN  v2.1.9 {ROOT}/web"]}, IN_WEB),
        (JEST, {"output": [f"    at {ROOT}/web/test/cart.test.ts:3:5"], "files": TWO_PROJECTS}, IN_WEB),
        (JEST, {"output": ["  at D:\\a\\shop\\shop\\web\\test\\cart.test.ts:3:5"]}, IN_WEB),
        (JEST, {"files": ["web/test/cart.test.ts", "admin/test/other.test.ts"]}, IN_WEB),
        (JEST, {"files": TWO_PROJECTS, "job": "CI / test (web)"}, IN_WEB),
        (JEST, {"files": TWO_PROJECTS, "suspect_files": ["web/src/cart.ts"]}, IN_WEB),
        (JEST, {"output": ["  from 'src/ids.ts'"], "files": ["web/src/ids.ts"]}, IN_WEB),
        (JEST, {"suspect_files": ["web/package.json"]}, IN_WEB),
        (
            JEST,
            {"files": ["test/cart.test.ts"], "suspect_files": ["web/src/a.ts"]},
            ("test/cart.test.ts", None),
        ),
        (JEST, {}, ("test/cart.test.ts", None)),
        (JEST, {"files": TWO_PROJECTS}, (None, None)),
        (
            GO,
            {"output": GO_OUTPUT, "files": ["svc/go.mod", "svc/tax/tax.go"]},
            ("svc/tax/tax_test.go", "svc"),
        ),
        (
            GO,
            {"output": GO_OUTPUT, "files": ["go.mod", "svc/tax/tax_test.go"]},
            ("svc/tax/tax_test.go", None),
        ),
        (JAVA, {"files": [JAVA_FILE, "billing/pom.xml", "pom.xml"]}, (JAVA_FILE, "billing")),
        (JAVA, {"output": [f"See {ROOT}/billing/target/surefire-reports"]}, (None, "billing")),
        (
            (Cause(test="tests/test_a.py::test_b"), None),
            {"output": [f"rootdir: {ROOT}/ml"]},
            ("ml/tests/test_a.py", "ml"),
        ),
        ((Cause(file="../src/a.c"), None), {"files": ["src/a.c"]}, ("src/a.c", None)),
        ((Cause(file="/app/src/a.c"), None), {"files": ["src/a.c"]}, ("src/a.c", None)),
        ((Cause(file="/usr/include/a.h"), None), {"files": ["include/a.h"]}, (None, None)),
        ((Cause(file="../../etc/a.conf"), None), {"output": ["cd ../.."]}, (None, None)),
    ],
)
def test_a_logs_path_is_found_in_the_repository(failure, sources, location):
    assert locate_failure(*failure, PathSources(**sources)) == location


def test_the_command_changes_directory_and_names_its_file_from_there():
    location = FailureLocation("my web/src/a.ts", "my web")
    assert in_directory("npx eslint my web/src/a.ts", location) == "cd 'my web' && npx eslint src/a.ts"
    assert in_directory("cd x && make", location) == "cd x && make"
    assert in_directory("make", FailureLocation("a.c")) == "make"


def test_the_failed_steps_output_has_its_start_and_the_lines_around_the_error():
    filler = [f"line {number}" for number in range(2000)]
    lines = [
        "##[group]Run setup",
        "ready",
        "##[group]Run test",
        "rootdir",
        *filler,
        "boom",
        "##[group]Run post",
    ]
    output = failed_step_output(["\r\n".join(lines).encode()], lines.index("boom") + 1)
    assert (output[:2], output[-1], len(output)) == (["##[group]Run test", "rootdir"], "boom", 660)
