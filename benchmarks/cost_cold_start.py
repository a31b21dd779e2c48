"""Intake's start against boto3's with one client, in fresh processes with compiled bytecode, as deployed.

python -m benchmarks.cost_cold_start
"""

import os
import statistics
import subprocess
import sys
import tempfile

MOST_TIMES = 1.5
RUNS = 15
STARTS = {
    "boto3 with one client": "import boto3; boto3.client('sqs')",
    "importing intake": "import whyred_functions.intake.handler",
    "importing intake, and building its two clients": """
import whyred_functions.intake.handler
from whyred_functions.runtime.services import current_services
current_services().secrets, current_services().queue
""",
}
OFFLINE = {
    "AWS_ACCESS_KEY_ID": "test",
    "AWS_SECRET_ACCESS_KEY": "test",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_ENDPOINT_URL": "http://127.0.0.1:9",
    "AWS_EC2_METADATA_DISABLED": "true",
}


def seconds(code, cache):
    script = f"import time\nbegan = time.process_time()\n{code}\nprint(time.process_time() - began)"
    environment = {"PATH": os.environ["PATH"], "PYTHONPYCACHEPREFIX": cache, **OFFLINE}
    return float(subprocess.check_output([sys.executable, "-c", script], env=environment))


def main():
    with tempfile.TemporaryDirectory() as cache:
        _compiling, *rounds = [[seconds(code, cache) for code in STARTS.values()] for _ in range(RUNS + 1)]
    medians = [statistics.median(column) for column in zip(*rounds, strict=True)]
    for name, median in zip(STARTS, medians, strict=True):
        print(f"{name}: {median * 1000:.0f} ms of CPU, {median / medians[0]:.2f} times")
    print(f"The target for the import is at most {MOST_TIMES} times")
    return int(medians[1] > MOST_TIMES * medians[0])


if __name__ == "__main__":
    sys.exit(main())
