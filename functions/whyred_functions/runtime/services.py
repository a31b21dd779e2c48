"""Which host provides the services that a handler works with."""

from whyred.ports.services import Services

__all__ = ["Services", "current_services", "use_services"]

_current: Services | None = None


def use_services(services: Services | None) -> None:
    """Give the handlers a local host's services. On Lambda nobody calls this, and they use AWS."""
    global _current
    _current = services


def current_services() -> Services:
    global _current
    if _current is None:
        from whyred_functions.runtime.aws import services_from_environment

        _current = services_from_environment()
    return _current
