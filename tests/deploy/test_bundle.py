"""The emulator's own packages could hide one that the bundle lacks, so these tests run without it."""

import subprocess

import pytest

from tests.support.emulator import ARCHITECTURE, ROOT
from tests.support.stack import load_template

pytestmark = [pytest.mark.deploy, pytest.mark.usefixtures("emulator")]

BUILD = ROOT / ".aws-sam/build"
LAYER = BUILD / "Dependencies/python"
HANDLERS = {
    name: entry["Properties"]["Handler"].removesuffix(".handler")
    for name, entry in load_template()["Resources"].items()
    if entry["Type"] == "AWS::Serverless::Function"
}
ELF_MACHINES = {"x86_64": 62, "arm64": 183}
LAMBDA_BYTES = 250 * 1024 * 1024


def run_on_bundle(function, code):
    """With the standard library and the bundle, and no site-packages."""
    prelude = f"import sys; sys.path[:0] = {[str(BUILD / function), str(LAYER)]}\n"
    command = [ROOT / ".venv-sam/bin/python", "-I", "-S", "-B", "-c", prelude + code]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize("function", HANDLERS)
def test_each_handler_imports_from_the_bundle_alone(function):
    done = run_on_bundle(function, f"from {HANDLERS[function]} import handler")
    assert done.returncode == 0, done.stderr


def test_what_is_imported_only_on_first_use_is_in_the_bundle_too():
    code = """
import importlib, pkgutil, zoneinfo
import whyred, whyred_functions
for package in (whyred, whyred_functions):
    for module in pkgutil.walk_packages(package.__path__, package.__name__ + "."):
        if "pytest" not in module.name:  # the plugin runs in other people's test suites
            importlib.import_module(module.name)
import botocore.session, jwt
assert jwt.algorithms.has_crypto
zoneinfo.reset_tzpath([])
zoneinfo.ZoneInfo("Europe/Berlin")
"""
    done = run_on_bundle("ApiFunction", code)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("module", ["whyred_cli", "click", "moto", "rich", "waitress"])
def test_the_command_line_stays_out(module):
    assert f"No module named {module!r}" in run_on_bundle("ApiFunction", f"import {module}").stderr


def test_all_source_has_bytecode_that_is_trusted_unchecked_and_it_all_fits():
    files = [
        path for folder in (LAYER, BUILD / "ApiFunction") for path in folder.rglob("*") if path.is_file()
    ]
    assert sum(path.stat().st_size for path in files) < LAMBDA_BYTES
    for source in (path for path in files if path.suffix == ".py"):
        with (source.parent / f"__pycache__/{source.stem}.cpython-313.pyc").open("rb") as bytecode:
            assert bytecode.read(8)[4] == 0b01, source  # PEP 552: by hash, not checked


def test_the_other_architecture_builds_with_its_own_binaries(tmp_path):
    (other,) = set(ELF_MACHINES) - {ARCHITECTURE}
    settings = [f"ARCHITECTURE={other}", f"ARTIFACTS_DIR={tmp_path}"]
    subprocess.run(["make", "-s", "-C", ROOT / "infra/bundle", "build-Dependencies", *settings], check=True)
    for folder, architecture in ((tmp_path, other), (LAYER, ARCHITECTURE)):
        assert {path.read_bytes()[18] for path in folder.rglob("*.so")} == {ELF_MACHINES[architecture]}
