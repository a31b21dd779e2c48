"""Secrets in AWS Secrets Manager: one JSON object of strings for each name."""

import json
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any

from whyred.adapters.aws.clients import AwsRefused, aws_errors
from whyred.clock import Clock
from whyred.errors import TryLater, WhyredError
from whyred.ports.storage import SecretName

KEEP_FOR = timedelta(minutes=5)
# Anyone can send a wrong signature, and each look-up is billed.
FRESH_FOR = timedelta(seconds=15)


class ManagedSecrets:
    def __init__(self, client: Any, arns: Mapping[SecretName, str], clock: Clock) -> None:
        self._client, self._arns, self._clock = client, arns, clock
        self._held: dict[SecretName, tuple[datetime, Mapping[str, str]]] = {}

    def get(self, name: SecretName, *, fresh: bool = False) -> Mapping[str, str]:
        now, held = self._clock(), self._held.get(name)
        if held and now - held[0] < (FRESH_FOR if fresh or not held[1] else KEEP_FOR):
            return held[1]
        try:
            values = self._fetch(name)
        except TryLater:
            if held is None:
                raise
            values = held[1]  # GitHub never retries, so an outage here must not turn webhooks away
        self._held[name] = now, values
        return values

    def _fetch(self, name: SecretName) -> Mapping[str, str]:
        if name not in self._arns:
            return {}
        try:
            with aws_errors():
                text = self._client.get_secret_value(SecretId=self._arns[name]).get("SecretString")
        except AwsRefused as refusal:
            if refusal.code == "ResourceNotFoundException":  # also a secret that has no value yet
                return {}
            raise
        try:
            return {key: str(value) for key, value in json.loads(text or "{}").items() if value}
        except (ValueError, AttributeError):
            raise WhyredError(f"the {name} secret is not a JSON object") from None
