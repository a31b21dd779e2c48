"""`whyred.toml`: one validated file."""

from whyred.config.reading import load_config, parse_config
from whyred.config.schema import Config

__all__ = ["Config", "load_config", "parse_config"]
