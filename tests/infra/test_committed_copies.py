"""Files under infra/ that are derived from something else."""

import json
import re

import pytest
from packaging.requirements import Requirement

from tests.support.stack import INFRA
from whyred_cli.operations.manifests import example_manifests


@pytest.mark.parametrize(("name", "manifest"), example_manifests().items())
def test_the_manifests_are_those_that_setup_uses(name, manifest):
    assert json.loads((INFRA / name).read_text()) == manifest, "run `make manifests`"


@pytest.mark.parametrize("name", ["bundle", "sam", "ministack", "development"])
def test_every_pin_has_a_hash_and_no_address(name):
    text = (INFRA / f"pins/{name}.txt").read_text()
    assert "://" not in text
    for entry in text.replace("\\\n", "").splitlines():
        assert re.fullmatch(r"[\w.-]+==\S+ .*--hash=sha256:[0-9a-f]{64}", entry)


def test_the_bundles_pins_meet_the_projects_requirements_without_the_command_lines():
    pins = dict(re.findall(r"^([\w-]+)==(\S+)", (INFRA / "pins/bundle.txt").read_text(), re.MULTILINE))
    block = re.search(
        r"^dependencies = \[(.*?)^\]", (INFRA.parent / "pyproject.toml").read_text(), re.M | re.S
    )[1]
    needed, left_out = (
        [Requirement(text) for text in re.findall(r'"(.+)"', part)]
        for part in block.split("# The command line")
    )
    for requirement in needed:
        assert requirement.name in pins, "run `make pins`"
        assert pins[requirement.name] in requirement.specifier, "run `make pins`"
    assert not {"awscrt", *(each.name for each in left_out if each.name != "botocore")} & set(pins)
