import re
from pathlib import Path

import pytest

from whyred.config import load_config, schema

ROOT = Path(__file__).parents[2]
SECTIONS = {
    "Configuration": schema.Config,
    "`[[repositories]]`": schema.RepositorySettings,
    "`[thresholds]`": schema.Thresholds,
    "`[slack]`": schema.SlackSettings,
    "`[[slack.routes]]`": schema.Route,
    "`[slack.digest]`": schema.Digest,
    "`[alerts]`": schema.AlertSettings,
    "`[github]`": schema.GitHubSettings,
    "`[experiments]`": schema.ExperimentSettings,
    "`[runners]`": schema.RunnerSettings,
    "`[limits]`": schema.Limits,
    "`[diagnosis]`": schema.DiagnosisSettings,
}


def shown(field):
    if field.is_required():
        return "required"
    if field.default in (None, (), {}):
        return "none"
    text = ", ".join(field.default) if isinstance(field.default, tuple) else str(field.default)
    return f"`{text.lower() if isinstance(field.default, bool) else text}`"


@pytest.mark.parametrize("heading", SECTIONS)
def test_the_manual_lists_every_key_with_its_default(heading):
    text = (ROOT / "docs/configuration.md").read_text().split(f"# {heading}\n")[1].split("\n#")[0]
    fields = SECTIONS[heading].model_fields
    expected = {
        name: shown(field)
        for name, field in fields.items()
        if f"`[{name}]`" not in SECTIONS or heading != "Configuration"
    }
    expected.pop("repositories" if heading == "Configuration" else "", None)
    assert dict(re.findall(r"^\| `(\w+)` \| (.+?) \|", text, re.MULTILINE)) == expected


def test_the_example_is_valid():
    assert load_config(ROOT / "whyred.example.toml").repository("acme/widgets").watches("release/2", "main")
