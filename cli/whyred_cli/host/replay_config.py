"""The configuration that a replay runs under."""

import json
from pathlib import Path

from whyred.config import Config, parse_config
from whyred.config.reading import read_config_text
from whyred_cli.target import DEFAULT_CONFIG_FILE

DEFAULT = """\
[[repositories]]
name = "*"

[slack]
channel = "#ci"

[github]
branch_issues = true
flaky_issues = true
pull_comments = true
reruns = true

[experiments]
workflows = ["*"]
reverts = true
"""

ConfigSource = Config | Path | str | None  # a string is TOML


def config_text(source: ConfigSource) -> str:
    """Return the configuration as TOML. Raise `BadInput` if it is not valid."""
    if isinstance(source, Config):
        settings = source.model_dump(mode="json", exclude_defaults=True)
        return "".join(f"{key} = {_inline(value)}\n" for key, value in settings.items())
    text = read_config_text(source) if isinstance(source, Path) else DEFAULT if source is None else source
    parse_config(text, source=str(source if isinstance(source, Path) else DEFAULT_CONFIG_FILE))
    return text


def pointed_at(config: Config, *, github: str, slack: str) -> Config:
    return config.model_copy(
        update={
            "github": config.github.model_copy(update={"api_url": github}),
            "slack": config.slack.model_copy(update={"api_url": slack}),
        }
    )


def _inline(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_inline(key)} = {_inline(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_inline, value)) + "]"
    return json.dumps(value, ensure_ascii=False)
