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
