"""pytest plugin: quarantined tests still run, but their known failures cannot fail the build.

pytest loads this module in every run where whyred is installed, so it imports nothing until it is asked.
"""

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pytest


def pytest_addoption(parser: "pytest.Parser") -> None:
    group = parser.getgroup("whyred", "quarantine of flaky tests")
    group.addoption(
        "--whyred-quarantine",
        metavar="FILE_OR_URL",
        help="excuse the known failures of the tests on this list (default: $WHYRED_QUARANTINE). "
        "An address is read with the token in $WHYRED_TOKEN.",
    )
    group.addoption(
        "--whyred-skip", action="store_true", help="skip quarantined tests instead of running them"
    )
    group.addoption(
        "--whyred-platform",
        action="append",
        default=[],
        metavar="NAME",
        help="a platform that this run counts as, such as rocm (default: the operating system)",
    )
    parser.addini("whyred_quarantine", "the quarantine list: an address, or a path from the root directory")


def pytest_configure(config: "pytest.Config") -> None:
    source = config.getoption("whyred_quarantine")
    source = os.environ.get("WHYRED_QUARANTINE") if source is None else source
    if source is None and (configured := config.getini("whyred_quarantine")):
        source = configured if "://" in configured else str(config.rootpath / configured)
    if source:
        from whyred.flakes.quarantine.pytest_hooks import QuarantinePlugin

        plugin = QuarantinePlugin.load(config, source, os.environ.get("WHYRED_TOKEN"))
        config.pluginmanager.register(plugin, "whyred-quarantine")
