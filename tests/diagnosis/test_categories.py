import pytest

from whyred.diagnosis.engine import diagnose

CHATTER = "step\n" * 30
COMPLAINT = "error: the till is empty"


@pytest.mark.parametrize(
    ("command", "output", "category"),
    [
        ("make ci", f"{COMPLAINT}\nmake: *** [Makefile:9: lint] Error 1", "lint"),
        ("make lint", f"{COMPLAINT}\nmake: *** [Makefile:9: unit-tests] Error 1", "test"),
        ("make", f"{COMPLAINT}\nmake: *** [Makefile:9: format.o] Error 1", "build"),
        ("make verify-docs", COMPLAINT, "lint"),
        ("npm test", f"{COMPLAINT}\nnpm error Lifecycle script `style` failed with error:", "lint"),
        ("tox", f"{COMPLAINT}\nlint: exit 1 (0.3 seconds) /shop> till", "lint"),
        ("just ci", f"{COMPLAINT}\nerror: recipe `fmt` failed with exit code 1", "lint"),
        ("cppcheck .", "a.c:1:2: error: Index 3 is out of bounds", "lint"),
        ("gh pr edit 1 --add-label cart", "failed to update the pull request: 'cart' not found", "config"),
        ("shop/setup-till@v1", "Error: a version is required", "config"),
        ("./deploy.sh", "error: the network is down", "infra"),
        ("./release-notes-check", COMPLAINT, "lint"),
        ("./ci/run", COMPLAINT, "build"),
        ("# Check that the shop compiles\n./ci/run", COMPLAINT, "build"),
        ("./ci/build", "error: the key labels/install is there twice", "build"),
        ("poetry run pytest", "Command not found: pytest", "config"),
        ("./ci/test", 'The input file "out/shop.bin" was not found.', "config"),
        (
            "./ci/test",
            "error: cannot load the suite\n  ENOENT: no such file or directory, open 'a'",
            "config",
        ),
        ("npm test", "Failed to load the plug-in: Cannot find module 'till'", "dependency"),
        ("./ci/check", "tee: standard output: Broken pipe", "config"),
    ],
)
def test_a_cause_without_a_category_takes_that_of_the_task_that_failed(jobs, command, output, category):
    assert jobs.diagnose(CHATTER + output, command).category == category


@pytest.mark.parametrize(
    ("job", "command", "category"),
    [
        ("Lint", "./ci/run", "lint"),
        ("Validate the catalogue", "./ci/run", "lint"),
        ("unit tests", "./ci/run", "test"),
        ("Lint", "./ci/build", "build"),
    ],
)
def test_the_jobs_name_counts_where_the_command_says_nothing(jobs, job, command, category):
    assert diagnose([jobs.log(jobs.step(command, CHATTER + COMPLAINT), job=job)]).category == category


def test_a_step_is_not_lint_for_being_short(jobs):
    assert jobs.diagnose(COMPLAINT).category == jobs.diagnose(CHATTER + COMPLAINT).category == "build"


@pytest.mark.parametrize(
    ("command", "output", "consequence"),
    [
        ('echo "Some checks failed"\nexit 1', "Some checks failed", True),
        ("./sum-up unit=failure", "##[error]The unit job ended with result 'failure'", True),
        ('if ! ./tills; then\necho "Tests failed"\nexit 1\nfi', "error: no till\nTests failed", False),
        ("./ci/run", "cart: success\nerror: tax: failure", False),
    ],
)
def test_a_gate_is_told_from_a_script_that_prints_its_own_results(jobs, command, output, consequence):
    assert [one.consequence for one in jobs.diagnose(output, command).failures] == [consequence]


@pytest.mark.parametrize(("command", "guessed"), [("./ci/run", True), ("make build", False)])
def test_a_category_that_nothing_supports_is_marked_as_a_guess(jobs, command, guessed):
    (failure,) = jobs.diagnose(COMPLAINT, command).failures

    assert (failure.category, failure.guessed) == ("build", guessed)
