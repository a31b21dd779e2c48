"""The table on DynamoDB: keys `pk` and `sk`, attributes `body`, `revision` and `expires_at`."""

from typing import Any

from whyred.adapters.aws.clients import AwsRefused, aws_errors
from whyred.ports.limits import check_item, check_keys
from whyred.ports.storage import Item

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

    def put(self, pk: str, item: Item) -> None:
        self._put(pk, item)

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
        attributes = _key(pk, item.sk) | {"body": {"S": item.body}, "revision": {"N": str(item.revision)}}
        if item.expires_at is not None:
            attributes["expires_at"] = {"N": str(item.expires_at)}
        with aws_errors():
            self._client.put_item(TableName=self._name, Item=attributes, **options)


def _key(pk: str, sk: str) -> dict[str, dict[str, str]]:
    return {"pk": {"S": pk}, "sk": {"S": sk}}


def _item(attributes: dict[str, dict[str, str]]) -> Item:
    expires_at = int(attributes["expires_at"]["N"]) if "expires_at" in attributes else None
    return Item(attributes["sk"]["S"], attributes["body"]["S"], int(attributes["revision"]["N"]), expires_at)
