"""A deployed stack, as its operator sees it."""

import json
from collections.abc import Mapping
from functools import cached_property

from whyred.adapters.aws.clients import aws_errors
from whyred.adapters.aws.secrets_manager import ManagedSecrets
from whyred.adapters.github.auth import auth_of
from whyred.adapters.github.client import GitHub
from whyred.errors import BadInput
from whyred.ports.storage import SecretName
from whyred_cli.target import open_stack, stack_outputs


class Stack:
    def __init__(self, name: str) -> None:
        self.name, self.services = name, open_stack(name)

    @cached_property
    def outputs(self) -> Mapping[str, str]:
        return stack_outputs(self.name, self.services.clients)

    def secret(self, name: SecretName) -> Mapping[str, str]:
        """Read a secret without the cache: a cached value, written back, would undo the last change."""
        arns = self.services.resources.secrets
        return ManagedSecrets(self.services.clients("secretsmanager"), arns, self.services.clock).get(name)

    def store_secret(self, name: SecretName, values: Mapping[str, str]) -> None:
        with aws_errors():
            self.services.clients("secretsmanager").put_secret_value(
                SecretId=self.services.resources.secrets[name], SecretString=json.dumps(dict(values))
            )

    def github(self, secret: Mapping[str, str]) -> GitHub:
        if (auth := auth_of(secret)) is None:
            raise BadInput("no GitHub credentials are stored")
        return GitHub(self.services.config.github.api_url, auth, self.services.clock)

    def command(self, words: str) -> str:
        return f"`whyred {words} --stack {self.name}`"
