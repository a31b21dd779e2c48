"""Made-up failures, printed the way real tools print them.

Each one varies between occurrences as real output does (timings, temporary paths,
line numbers, path separators), so that grouping by cause has something to ignore.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random


@dataclass(frozen=True)
class Failure:
    """One cause. The line that explains it holds one of `marks`."""

    marks: tuple[str, ...]
    output: Callable[[Random, str], list[str]]  # (randomness, runner label) -> lines
    step: str = "Test"
    change: dict[str, str] = field(default_factory=dict, hash=False)  # the culprit's path -> patch


def patch(old: str, new: str) -> str:
    return f"@@ -9,3 +9,3 @@\n \n-{old}\n+{new}\n "


def workspace(runner: str, path: str) -> str:
    if "windows" in runner:
        return "D:\\a\\widgets\\widgets\\" + path.replace("/", "\\")
    home = "/Users/runner" if "macos" in runner else "/home/runner"
    return f"{home}/work/widgets/widgets/{path}"


def pytest_assertion(module: str, test: str, message: str = "") -> Failure:
    file = f"tests/test_{module}.py"
    text = message or f"AssertionError: {module} mismatch for {test.removeprefix('test_')}"

    def output(rng: Random, runner: str) -> list[str]:
        return [
            "============================= test session starts ==============================",
            "tests/test_errors.py::test_error_is_raised PASSED                        [ 12%]",
            "ERROR:widgets.retry:attempt 1 failed, retrying",
            f"{file}::{test} FAILED                                    [ {rng.randint(20, 99)}%]",
            "=================================== FAILURES ===================================",
            f"____________________________ {test} ____________________________",
            f"tmp_path = PosixPath('/tmp/pytest-of-runner/pytest-{rng.randint(0, 9)}/t0')",
            f">       assert {module}.run(tmp_path) == expected",
            f"E       {text}",
            "",
            f"{workspace(runner, file)}:{rng.randint(40, 44)}: AssertionError",
            "=========================== short test summary info ============================",
            f"FAILED {file}::{test} - {text}",
            f"=========== 1 failed, {rng.randint(300, 340)} passed in {rng.uniform(20, 90):.2f}s ===========",
        ]

    change = {f"src/widgets/{module}.py": patch("    return total", "    return total - 1")}
    return Failure((test, text), output, change=change)


def import_error(module: str, name: str) -> Failure:
    text = f"ImportError: cannot import name '{name}' from 'widgets.{module}'"

    def output(rng: Random, runner: str) -> list[str]:
        return [
            "Traceback (most recent call last):",
            f'  File "{workspace(runner, "tools/run_tests.py")}", line {rng.randint(8, 11)}, in <module>',
            f"    from widgets.{module} import {name}",
            f"{text} ({workspace(runner, f'src/widgets/{module}.py')})",
        ]

    change = {f"src/widgets/{module}.py": patch(f"def {name}(value):", f"def {name}_v2(value):")}
    return Failure((text,), output, change=change)


def compile_error(module: str, symbol: str) -> Failure:
    text = f"error: '{symbol}' was not declared in this scope"

    def output(rng: Random, runner: str) -> list[str]:
        source, line = workspace(runner, f"native/{module}.cc"), rng.randint(210, 216)
        return [
            f"[{rng.randint(80, 99)}/412] Building CXX object CMakeFiles/core.dir/error_codes.cc.o",
            f"FAILED: CMakeFiles/core.dir/{module}.cc.o",
            f"/usr/bin/c++ -O2 -Werror -o CMakeFiles/core.dir/{module}.cc.o -c {source}",
            f"{source}:{line}:12: {text}",
            f"  {line} |     return {symbol}(input);",
            "ninja: build stopped: subcommand failed.",
            "make: *** [Makefile:14: build] Error 1",
        ]

    change = {f"native/{module}.h": patch(f"int {symbol}(int input);", "")}
    return Failure((text,), output, step="Build", change=change)


def go_test(module: str, test: str) -> Failure:
    text = f"{module} returned a short result"

    def output(rng: Random, _: str) -> list[str]:
        return [
            f"ok  \texample.com/widgets/errors\t{rng.uniform(0, 2):.3f}s",
            f"--- FAIL: {test} ({rng.uniform(0, 3):.2f}s)",
            f"    {module}_test.go:{rng.randint(70, 73)}: {text} for 0xc000{rng.getrandbits(24):06x}",
            "FAIL",
            f"FAIL\texample.com/widgets/{module}\t{rng.uniform(1, 9):.3f}s",
        ]

    change = {f"{module}/{module}.go": patch("\treturn out", "\treturn out[1:]")}
    return Failure((test, text), output, change=change)


def lint_finding(module: str, name: str) -> Failure:
    text = f"F821 Undefined name `{name}`"

    def output(rng: Random, _: str) -> list[str]:
        return [f"src/widgets/{module}.py:{rng.randint(30, 33)}:12: {text}", "Found 1 error."]

    change = {f"src/widgets/{module}.py": patch("    return value", f"    return {name}")}
    return Failure((text,), output, change=change)


def missing_package(package: str) -> Failure:
    pin = f"{package}==9.1.0"

    def output(_rng: Random, _runner: str) -> list[str]:
        return [
            "Collecting attrs",
            f"ERROR: Could not find a version that satisfies the requirement {pin} (from versions: 1.9.0)",
            f"ERROR: No matching distribution found for {pin}",
        ]

    change = {"requirements.txt": patch(f"{package}==1.9.0", pin)}
    return Failure((pin,), output, step="Build", change=change)


def wrapped_clock_assertion(test: str) -> Failure:
    """A child process fails an assertion; the parent later reports only the child's exit code."""

    def output(rng: Random, runner: str) -> list[str]:
        now, helper = 1772000000 + rng.uniform(0, 9e5), workspace(runner, "testing/processes.py")
        return [
            f"  {test} (__main__.TestDistBackendWithFork) ... ERROR:root:Caught exception: ",
            "Traceback (most recent call last):",
            f'  File "{workspace(runner, "tests/distributed_test.py")}", line 520, in _check_deadline',
            "    self.assertGreaterEqual(time.time(), deadline)",
            f"AssertionError: {now:.6f} not greater than or equal to {now + 0.025:.6f}",
            "exiting process with exit code: 10",
            f"ERROR ({rng.uniform(1, 2):.3f}s)",
            *[f"  test_gather_{n} (__main__.TestDistBackendWithFork) ... ok (0.4s)" for n in range(40)],
            "======================================================================",
            f"ERROR [{rng.uniform(1, 2):.3f}s]: {test} (__main__.TestDistBackendWithFork)",
            "----------------------------------------------------------------------",
            "Traceback (most recent call last):",
            f'  File "{helper}", line 453, in _check_return_codes',
            "    raise RuntimeError(error)",
            f"RuntimeError: Processes {rng.randint(0, 2)} exited with error code 10",
            "",
            "FAILED (errors=1, skipped=71)",
        ]

    return Failure(("not greater than or equal to",), output)


def same_test_new_reason(test: str) -> Failure:
    """The test of `wrapped_clock_assertion`, broken for real."""
    text = "TypeError: barrier() got an unexpected keyword argument 'timeout'"

    def output(rng: Random, runner: str) -> list[str]:
        return [
            "======================================================================",
            f"ERROR [{rng.uniform(0, 1):.3f}s]: {test} (__main__.TestDistBackendWithFork)",
            "----------------------------------------------------------------------",
            "Traceback (most recent call last):",
            f'  File "{workspace(runner, "tests/distributed_test.py")}", line 515, in _check_deadline',
            "    barrier(group, timeout=1)",
            text,
            "",
            "FAILED (errors=1, skipped=71)",
        ]

    change = {"src/widgets/sync.py": patch("def barrier(group, timeout):", "def barrier(group):")}
    return Failure((text,), output, change=change)


def plain(*lines: str, step: str = "Test", change: dict[str, str] | None = None) -> Failure:
    """A failure that prints exactly these lines."""
    return Failure(lines[:1], lambda _rng, _runner: list(lines), step, change or {})


MIRROR_DOWN = plain(
    "fatal: unable to access 'https://mirror.example.com/zlib.git/': "
    "Could not resolve host: mirror.example.com",
    "make: *** [Makefile:9: deps] Error 128",
    step="Build",
)
DISK_FULL = plain(
    "tar: build/core.a: Cannot write: No space left on device",
    "tar: Exiting with failure status due to previous errors",
    step="Build",
)
