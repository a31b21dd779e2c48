"""The quarantine list that test runners read."""

from datetime import datetime
from typing import Any

from whyred.clock import timestamp
from whyred.errors import BadInput
from whyred.flakes.quarantine.listing import VERSION
from whyred.flakes.quarantine.silencing import in_force
from whyred.flakes.quarantine.titles import listed_name
from whyred.model.flake import Quarantine
from whyred.store.partitions import Store

FORMATS = ("whyred", "pytorch")


def quarantine_list(store: Store, now: datetime, form: str = "whyred") -> dict[str, Any]:
    if form.lower() not in FORMATS:
        raise BadInput(f"unknown format {form!r}: use {' or '.join(FORMATS)}")
    quarantines = [quarantine for quarantine in store.quarantines().query() if in_force(quarantine, now)]
    return _pytorch_form(quarantines) if form.lower() == "pytorch" else _own_form(quarantines, now)


def _own_form(quarantines: list[Quarantine], now: datetime) -> dict[str, Any]:
    def issue(quarantine: Quarantine) -> dict[str, Any]:
        return {"issue": quarantine.issue, "url": quarantine.url, "platforms": list(quarantine.platforms)}

    return {
        "version": VERSION,
        "generated_at": timestamp(now),
        "tests": [
            {
                "test": test.test,
                **issue(quarantine),
                "signatures": list(test.signatures),
                "reasons": list(test.reasons),
                "passes": test.passes,
                **({"suite": test.suite} if test.suite else {}),
            }
            for quarantine in quarantines
            for test in quarantine.tests
        ],
        "jobs": [
            {
                "job": quarantine.job,
                **issue(quarantine),
                "expires_at": quarantine.expires_at and timestamp(quarantine.expires_at),
            }
            for quarantine in quarantines
            if quarantine.job
        ],
    }


def _pytorch_form(quarantines: list[Quarantine]) -> dict[str, Any]:
    """This form has one issue for each test, so give the oldest, with the platforms of all."""
    listed: dict[str, Any] = {}
    for quarantine in quarantines:
        for test in quarantine.tests:
            name, platforms = listed_name(test.test), list(quarantine.platforms)
            number, url, earlier = listed.get(name, (str(quarantine.issue), quarantine.url, platforms))
            listed[name] = [number, url, sorted({*earlier, *platforms}) if earlier and platforms else []]
    return listed
