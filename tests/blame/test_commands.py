import pytest

from whyred.blame.commands import as_the_job_ran


@pytest.mark.parametrize(
    ("script", "start"),
    [
        (["##[group]Run python -m pytest -q"], "python -m "),
        (["##[group]Run cd api", "cd api && uv run pytest"], "uv run "),
        (["##[group]Run pip install pytest", "pip install pytest", "python3 -m pytest"], "python3 -m "),
        (["##[group]Run pytest"], ""),
        (["##[group]Run python -m pytest_other"], ""),
        (["##[group]Run make test", "shell: /usr/bin/bash -e {0}", "python -m pytest"], ""),
    ],
)
def test_the_command_starts_as_the_steps_script_did(script, start):
    assert as_the_job_ran("pytest tests/test_a.py", script) == f"{start}pytest tests/test_a.py"


@pytest.mark.parametrize(
    ("usual", "script", "is_taken"),
    [
        ("npx tsc --noEmit", "npx tsc -p tsconfig.cjs.json", True),
        ("cargo build", "cargo clippy --all-features -- -D warnings", True),
        ("go vet ./...", "go vet -tags=e2e ./...", True),
        ("cargo build", "cargo publish", False),
        ("cargo build", "cargo build --manifest-path engine/Cargo.toml", False),
        ("cargo build", "cargo build --features $FEATURES; make deploy", False),
        ("npx tsc --noEmit", "npx tsc --version\nnpm run build", False),
        ("cargo test adds", "cargo test --all", False),
    ],
)
def test_a_check_of_the_whole_project_keeps_the_jobs_plain_options(usual, script, is_taken):
    assert as_the_job_ran(usual, f"##[group]Run {script}".split("\n")) == (script if is_taken else usual)
