import json
import uuid

import pytest
from botocore.exceptions import EndpointConnectionError
from botocore.stub import Stubber

from whyred.adapters.aws.clients import aws_errors
from whyred.adapters.aws.dynamodb import DynamoTable
from whyred.adapters.aws.s3 import PART_BYTES
from whyred.adapters.aws.secrets_manager import ManagedSecrets
from whyred.adapters.aws.sqs import SqsQueues
from whyred.errors import TryLater, WhyredError
from whyred.ports.storage import Item, Outgoing, QueueName, SecretName
from whyred_cli.host.moto_backend import moto_client


@pytest.mark.parametrize(
    ("code", "status", "passes"),
    [
        ("ProvisionedThroughputExceededException", 400, True),
        ("ThrottlingException", 400, True),
        ("SomethingNew", 503, True),
        ("AccessDeniedException", 400, False),
        ("ResourceNotFoundException", 400, False),
    ],
)
def test_only_throttling_and_outages_mean_try_later(code, status, passes):
    with Stubber(moto_client("dynamodb")) as stub:
        stub.add_client_error("get_item", code, http_status_code=status)
        with pytest.raises(WhyredError, match=code) as raised:
            DynamoTable(moto_client("dynamodb"), "table").get("pk", "sk")
    assert isinstance(raised.value, TryLater) is passes


def test_no_connection_means_try_later():
    with pytest.raises(TryLater), aws_errors():
        raise EndpointConnectionError(endpoint_url="http://127.0.0.1:9")


@pytest.mark.parametrize(
    ("retries", "body", "written"), [(1, "ours", True), (1, "theirs", False), (0, "ours", False)]
)
def test_a_write_that_was_sent_twice_does_not_lose_against_itself(retries, body, written):
    stored = {"pk": {"S": "pk"}, "sk": {"S": "sk"}, "body": {"S": body}, "revision": {"N": "0"}}
    with Stubber(moto_client("dynamodb")) as stub:
        stub.add_client_error(
            "put_item",
            "ConditionalCheckFailedException",
            response_meta={"RetryAttempts": retries},
            modeled_fields={"Item": stored},
        )
        table = DynamoTable(moto_client("dynamodb"), "table")
        assert table.put_if("pk", Item("sk", "ours"), revision=None) is written


def test_the_unprocessed_part_of_a_batch_is_asked_for_again():
    first, second = ({"pk": {"S": "pk"}, "sk": {"S": sk}} for sk in "ab")
    fields, rest = {"body": {"S": "x"}, "revision": {"N": "0"}}, {"table": {"Keys": [first]}}
    with Stubber(moto_client("dynamodb")) as stub:
        stub.add_response(
            "batch_get_item", {"Responses": {"table": [second | fields]}, "UnprocessedKeys": rest}
        )
        stub.add_response(
            "batch_get_item", {"Responses": {"table": [first | fields]}}, {"RequestItems": rest}
        )
        items = DynamoTable(moto_client("dynamodb"), "table").get_many("pk", "ab")
    assert items == [Item("a", "x"), Item("b", "x")]


def test_a_batch_that_stays_unprocessed_means_try_later(monkeypatch):
    monkeypatch.setattr("time.sleep", lambda _: None)
    rest = {"table": [{"DeleteRequest": {"Key": {"pk": {"S": "pk"}, "sk": {"S": "a"}}}}]}
    with Stubber(moto_client("dynamodb")) as stub:
        for _ in range(6):
            stub.add_response("batch_write_item", {"UnprocessedItems": rest}, {"RequestItems": rest})
        with pytest.raises(TryLater):
            DynamoTable(moto_client("dynamodb"), "table").write_many("pk", deletes=["a"])


def test_a_failed_entry_of_a_batch_of_messages_is_sent_again():
    failed = [{"Id": "1", "SenderFault": False, "Code": "InternalError"}]
    with Stubber(moto_client("sqs")) as stub:
        stub.add_response("send_message_batch", {"Successful": [], "Failed": failed})
        stub.add_response("send_message", {}, {"QueueUrl": "url", "MessageBody": "b"})
        queues = SqsQueues(moto_client("sqs"), {QueueName.DOWNLOAD: "url"}, {})
        queues.send_many(QueueName.DOWNLOAD, [Outgoing("a"), Outgoing("b")])
        stub.assert_no_pending_responses()


def test_parts_go_up_as_they_fill_and_are_aborted_on_failure(aws):
    s3 = moto_client("s3")
    [bucket] = [bucket["Name"] for bucket in s3.list_buckets()["Buckets"]]

    def cut_short():
        yield from [bytes(PART_BYTES)] * 2
        [upload] = s3.list_multipart_uploads(Bucket=bucket)["Uploads"]
        assert len(s3.list_parts(Bucket=bucket, Key="log", UploadId=upload["UploadId"])["Parts"]) == 2
        raise TryLater("cut short")

    with pytest.raises(TryLater):
        aws.blobs.write("log", cut_short())
    assert "Uploads" not in s3.list_multipart_uploads(Bucket=bucket)


@pytest.fixture
def secret(aws, clock):
    client = moto_client("secretsmanager")
    arn = client.create_secret(Name=str(uuid.uuid4()))["ARN"]

    def store(value):
        client.put_secret_value(
            SecretId=arn, SecretString=value if isinstance(value, str) else json.dumps(value)
        )

    return ManagedSecrets(client, {SecretName.WEBHOOK: arn}, clock), store


def test_a_secret_that_was_never_set_is_empty(secret):
    secrets, _ = secret
    assert secrets.get(SecretName.WEBHOOK) == secrets.get(SecretName.SLACK) == {}


def test_a_secret_is_cached_and_even_fresh_looks_are_rationed(secret, clock):
    secrets, store = secret
    store({"current": "one", "previous": ""})
    assert secrets.get(SecretName.WEBHOOK) == {"current": "one"}
    store({"current": "two"})
    assert secrets.get(SecretName.WEBHOOK, fresh=True) == {"current": "one"}
    clock.advance(seconds=20)
    assert secrets.get(SecretName.WEBHOOK) == {"current": "one"}
    assert secrets.get(SecretName.WEBHOOK, fresh=True) == {"current": "two"}
    store({"current": "three"})
    clock.advance(minutes=5)
    assert secrets.get(SecretName.WEBHOOK) == {"current": "three"}


def test_the_last_known_secret_serves_through_an_outage(secret, clock):
    secrets, store = secret
    store({"current": "one"})
    secrets.get(SecretName.WEBHOOK)
    clock.advance(hours=1)
    with Stubber(moto_client("secretsmanager")) as stub:
        stub.add_client_error("get_secret_value", "InternalServiceError", http_status_code=500)
        assert secrets.get(SecretName.WEBHOOK) == {"current": "one"}
        stub.assert_no_pending_responses()


def test_a_secret_that_is_not_json_is_named_but_not_quoted(secret):
    secrets, store = secret
    store("just-the-value")
    with pytest.raises(WhyredError, match=r"^the webhook secret is not a JSON object$"):
        secrets.get(SecretName.WEBHOOK)
