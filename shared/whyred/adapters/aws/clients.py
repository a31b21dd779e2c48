"""Clients for AWS, and what its errors mean. botocore alone is enough, and loads on first use."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from whyred.errors import TryLater, WhyredError

_PASSING = frozenset(
    {
        "InternalError",
        "InternalFailure",
        "InternalServerError",
        "InternalServiceError",
        "KmsThrottled",
        "OverLimit",
        "ProvisionedThroughputExceededException",
        "RequestLimitExceeded",
        "RequestThrottled",
        "RequestTimeout",
        "ServiceUnavailable",
        "SlowDown",
        "Throttling",
        "ThrottlingException",
        "TransactionConflictException",
    }
)


class AwsRefused(WhyredError):
    """AWS would refuse the same call again. `code` is its own, such as `AccessDenied`."""

    def __init__(self, reason: str, code: str, response: Any) -> None:
        super().__init__(reason)
        self.code, self.response = code, response


class Clients:
    """One client for each service, with the usual credentials, region and endpoint."""

    def __init__(self) -> None:
        self._session: Any = None
        self._clients: dict[str, Any] = {}
        self._lock = threading.Lock()  # clients may be shared by threads; a session may not

    def __call__(self, service: str) -> Any:
        with self._lock:
            if service not in self._clients:
                with aws_errors():
                    self._clients[service] = self._create(service)
            return self._clients[service]

    def _create(self, service: str) -> Any:
        import botocore.session
        from botocore.config import Config

        self._session = self._session or botocore.session.get_session()
        # Short and few tries: a queue retries better than a function that is paid by the millisecond.
        config = Config(
            connect_timeout=2, read_timeout=10, retries={"mode": "standard", "total_max_attempts": 3}
        )
        # botocore itself reads only AWS_DEFAULT_REGION; the AWS CLI and SAM prefer AWS_REGION.
        return self._session.create_client(service, os.environ.get("AWS_REGION") or None, config=config)


@contextmanager
def aws_errors() -> Iterator[None]:
    """Turn throttling and outages into `TryLater`, and any other failure into a `WhyredError`."""
    from botocore import exceptions

    try:
        yield
    except exceptions.ClientError as error:
        detail = error.response.get("Error", {})
        code, status = (
            detail.get("Code", ""),
            error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0),
        )
        reason = f"AWS answered {error.operation_name} with {code}"
        if code in _PASSING or status == 429 or status >= 500:
            raise TryLater(reason) from error
        raise AwsRefused(f"{reason}: {detail.get('Message', '')}", code, error.response) from error
    except (exceptions.ConnectionError, exceptions.HTTPClientError, exceptions.IncompleteReadError) as error:
        raise TryLater(f"no answer from AWS: {error}") from error
    except exceptions.NoRegionError:
        raise WhyredError("no AWS region is set: set AWS_REGION, or name one in your AWS profile") from None
    except exceptions.NoCredentialsError:
        raise WhyredError("no AWS credentials were found: sign in, or set AWS_PROFILE") from None
    except exceptions.BotoCoreError as error:
        raise WhyredError(f"cannot call AWS: {error}") from error
