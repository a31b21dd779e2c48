"""The kinds of cause that a failure can have."""

from enum import StrEnum


class Category(StrEnum):
    TEST = "test"
    BUILD = "build"
    LINT = "lint"
    DEPENDENCY = "dependency"
    INFRA = "infra"
    TIMEOUT = "timeout"
    CONFIG = "config"
    CANCELLED = "cancelled"
    UNKNOWN = "unknown"
