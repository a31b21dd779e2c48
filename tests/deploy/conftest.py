import json

import pytest

from tests.support.emulator import ARCHITECTURE, Emulator


@pytest.fixture(scope="session")
def emulator(tmp_path_factory):
    """With the stack `whyred`, built and deployed as a user would."""
    with Emulator(tmp_path_factory.mktemp("ministack")).running() as emulator:
        emulator.run("make", "deploy", "STACK=whyred", f"ARCHITECTURE={ARCHITECTURE}", "PARAMETERS=")
        _allow_batches(emulator)
        yield emulator


def _allow_batches(emulator):
    """On AWS, sqs:SendMessage also allows SendMessageBatch. ministack wants it named."""
    iam, cloudformation = emulator.client("iam"), emulator.client("cloudformation")
    for resource in cloudformation.describe_stack_resources(StackName="whyred")["StackResources"]:
        if resource["ResourceType"] == "AWS::IAM::Role" and resource["LogicalResourceId"] != "IntakeRole":
            statement = {"Effect": "Allow", "Action": "sqs:SendMessageBatch", "Resource": "*"}
            iam.put_role_policy(
                RoleName=resource["PhysicalResourceId"],
                PolicyName="batches",
                PolicyDocument=json.dumps({"Version": "2012-10-17", "Statement": [statement]}),
            )
