"""whyred's Python API (docs/python-api.md).

Each name is imported on first use, so the pytest plugin and the Lambda handlers pay for none of them.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from whyred.old_paths import serve_old_paths

if TYPE_CHECKING:
    from whyred.category import Category
    from whyred.config import Config, load_config
    from whyred.diagnosis.engine import diagnose
    from whyred.diagnosis.result import Annotation, Diagnosis, FailedStep, Failure
    from whyred.errors import BadInput

__all__ = [
    "Annotation",
    "BadInput",
    "Category",
    "Config",
    "Diagnosis",
    "FailedStep",
    "Failure",
    "diagnose",
    "load_config",
]

_MODULES = {
    "whyred.category": ("Category",),
    "whyred.config": ("Config", "load_config"),
    "whyred.diagnosis.engine": ("diagnose",),
    "whyred.diagnosis.result": ("Annotation", "Diagnosis", "FailedStep", "Failure"),
    "whyred.errors": ("BadInput",),
}


def __getattr__(name: str) -> object:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'whyred' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


serve_old_paths()
