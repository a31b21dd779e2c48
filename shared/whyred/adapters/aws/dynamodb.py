"""The table on DynamoDB: keys `pk` and `sk`, attributes `body`, `revision` and `expires_at`."""

import random
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from whyred.adapters.aws.clients import AwsRefused, aws_errors
from whyred.errors import TryLater
from whyred.ports.limits import ITEMS_PER_WRITE, KEYS_PER_READ, check_item, check_keys, final_writes
from whyred.ports.storage import Item

_PAUSES = (0.05, 0.1, 0.2, 0.4, 0.8)  # the most seconds before each retry of a batch's unprocessed part
_RANGES = {
    (False, False): "",
    (True, False): " AND sk >= :first",
    (False, True): " AND sk <= :last",
    (True, True): " AND sk BETWEEN :first AND :last",
}


class DynamoTable:
    def __init__(self, client: Any, name: str) -> None:
        self._client, self._name = client, name

    def get(self, pk: str, sk: str) -> Item | None:
        check_keys(pk, sk)
        with aws_errors():
            found = self._client.get_item(TableName=self._name, Key=_key(pk, sk), ConsistentRead=True)
        return _item(found["Item"]) if "Item" in found else None

    def get_many(self, pk: str, sks: Iterable[str]) -> list[Item]:
        wanted = list(dict.fromkeys(sks))
        check_keys(pk, *wanted)
        found: dict[str, Item] = {}
        for start in range(0, len(wanted), KEYS_PER_READ):
            batch = wanted[start : start + KEYS_PER_READ]
            request = {"Keys": [_key(pk, sk) for sk in batch], "ConsistentRead": True}
            for answer in self._until_processed(self._client.batch_get_item, request, "UnprocessedKeys"):
                found |= {item.sk: item for item in map(_item, answer["Responses"].get(self._name, []))}
        return [found[sk] for sk in wanted if sk in found]

    def put(self, pk: str, item: Item) -> None:
        self._put(pk, item)

    def write_many(self, pk: str, puts: Sequence[Item] = (), deletes: Sequence[str] = ()) -> None:
        requests = [
            {"PutRequest": {"Item": _attributes(pk, item)}}
            if item
            else {"DeleteRequest": {"Key": _key(pk, sk)}}
            for sk, item in final_writes(pk, puts, deletes).items()
        ]
        for start in range(0, len(requests), ITEMS_PER_WRITE):
            batch = requests[start : start + ITEMS_PER_WRITE]
            self._until_processed(self._client.batch_write_item, batch, "UnprocessedItems")

    def put_if(self, pk: str, item: Item, *, revision: int | None) -> bool:
        condition: dict[str, Any] = {"ConditionExpression": "attribute_not_exists(pk)"}
        if revision is not None:
            condition = {
                "ConditionExpression": "revision = :revision",
                "ExpressionAttributeValues": {":revision": {"N": str(revision)}},
            }
        try:
            self._put(pk, item, ReturnValuesOnConditionCheckFailure="ALL_OLD", **condition)
        except AwsRefused as refusal:
            if refusal.code != "ConditionalCheckFailedException":
                raise
            # When the answer to a write is lost, botocore sends it again, and it fails against itself.
            was_sent_again = refusal.response["ResponseMetadata"].get("RetryAttempts", 0) > 0
            return was_sent_again and "Item" in refusal.response and _item(refusal.response["Item"]) == item
        return True

    def delete(self, pk: str, sk: str) -> None:
        check_keys(pk, sk)
        with aws_errors():
            self._client.delete_item(TableName=self._name, Key=_key(pk, sk))

    def query(
        self,
        pk: str,
        *,
        first: str | None = None,
        last: str | None = None,
        descending: bool = False,
        limit: int | None = None,
    ) -> list[Item]:
        check_keys(pk, first, last)
        if first and last and first > last:  # DynamoDB calls an empty range an error
            return []
        values = {":pk": pk, ":first": first, ":last": last}
        request: dict[str, Any] = {
            "TableName": self._name,
            "KeyConditionExpression": "pk = :pk" + _RANGES[bool(first), bool(last)],
            "ExpressionAttributeValues": {name: {"S": value} for name, value in values.items() if value},
            "ScanIndexForward": not descending,
            "ConsistentRead": True,
        }
        items: list[Item] = []
        while limit is None or len(items) < limit:
            with aws_errors():
                page = self._client.query(**request, **({"Limit": limit - len(items)} if limit else {}))
            items += map(_item, page["Items"])
            if "LastEvaluatedKey" not in page:
                break
            request["ExclusiveStartKey"] = page["LastEvaluatedKey"]
        return items

    def _put(self, pk: str, item: Item, **options: Any) -> None:
        check_item(pk, item)
        with aws_errors():
            self._client.put_item(TableName=self._name, Item=_attributes(pk, item), **options)

    def _until_processed(self, call: Callable[..., Any], request: object, rest: str) -> list[Any]:
        """Return every answer to a batch. DynamoDB hands back under `rest` what it was too busy for."""
        answers, left, pauses = [], {self._name: request}, iter(_PAUSES)
        while True:
            with aws_errors():
                answers.append(call(RequestItems=left))
            if not (left := answers[-1].get(rest)):
                return answers
            if (pause := next(pauses, None)) is None:
                raise TryLater("DynamoDB keeps leaving part of a batch unprocessed")
            time.sleep(random.uniform(0, pause))


def _attributes(pk: str, item: Item) -> dict[str, dict[str, str]]:
    attributes = _key(pk, item.sk) | {"body": {"S": item.body}, "revision": {"N": str(item.revision)}}
    if item.expires_at is not None:
        attributes["expires_at"] = {"N": str(item.expires_at)}
    return attributes


def _key(pk: str, sk: str) -> dict[str, dict[str, str]]:
    return {"pk": {"S": pk}, "sk": {"S": sk}}


def _item(attributes: dict[str, dict[str, str]]) -> Item:
    expires_at = int(attributes["expires_at"]["N"]) if "expires_at" in attributes else None
    return Item(attributes["sk"]["S"], attributes["body"]["S"], int(attributes["revision"]["N"]), expires_at)
