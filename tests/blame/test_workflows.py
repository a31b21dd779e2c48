import pytest

from whyred.blame.workflows import parse_workflow

JOBS = b"""
on: [push, workflow_dispatch]
defaults: {run: {working-directory: ./shared/}}
jobs:
  lint: {steps: [{run: make}]}
  test:
    name: Test ${{ matrix.node }}
    defaults: {run: {working-directory: web}}
    steps:
      - {name: Browser, run: x, working-directory: e2e}
      - {run: make docs, working-directory: docs}
      - {name: Each, run: x, working-directory: "${{ matrix.folder }}"}
"""


@pytest.mark.parametrize(
    ("job", "step", "directory"),
    [
        ("lint (ubuntu)", "Run make", "shared"),
        ("Test 22", "Unit", "web"),
        ("Test 22", "Browser", "e2e"),
        ("Test 22", "Run make docs", "docs"),
        ("Test 22", "Each", None),
        ("other", None, None),
    ],
)
def test_a_step_runs_in_its_own_directory_or_else_the_default(job, step, directory):
    assert parse_workflow(JOBS).directory(job, step) == directory


@pytest.mark.parametrize(
    ("filters", "watched", "ignored"),
    [
        ("paths: ['src/*.py']", "src/a.py", "src/deep/a.py"),
        ("paths: ['**.js', '!docs/**', 'docs/app.js']", "docs/app.js", "docs/other.js"),
        ("paths: ['**/v[0-9]+/*.jsx?']", "v12/a.js", "vx/a.js"),
        ("paths-ignore: ['**/*.md']", "a.py", "README.md"),
    ],
)
def test_path_filters_match_as_on_github(filters, watched, ignored):
    workflow = parse_workflow(f"on:\n  push:\n    {filters}".encode())
    assert (workflow.watches(watched), workflow.watches(ignored)) == (True, False)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_with_a_byte_order_mark_and_crlf_reads_like_a_clean_one(encoding):
    assert parse_workflow(JOBS.decode().replace("\n", "\r\n").encode(encoding)) == parse_workflow(JOBS)


@pytest.mark.parametrize("data", [b"", b"- a", b"on: [", b"\xff\x00", b"jobs: {}", b"[" * 5000])
def test_what_is_no_workflow_is_none(data):
    assert parse_workflow(data) is None


def test_values_of_the_wrong_shape_are_passed_over():
    workflow = parse_workflow(b"on: {push: [a], workflow_dispatch: x}\njobs: {a: b, c: {steps: d}}")
    assert (workflow.is_dispatchable, workflow.watches("a"), workflow.directories) == (True, True, ())
