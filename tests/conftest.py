import os

from hypothesis import HealthCheck, settings

# No test may find real credentials or reach a real endpoint.
for name in os.environ.keys() - {"WHYRED_CHROMIUM"}:
    if name.startswith(("AWS_", "WHYRED_", "GITHUB_", "GH_", "SLACK_")):
        del os.environ[name]
os.environ |= {
    "AWS_ACCESS_KEY_ID": "test",
    "AWS_SECRET_ACCESS_KEY": "test",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_ENDPOINT_URL": "http://127.0.0.1:9",
    "AWS_EC2_METADATA_DISABLED": "true",
}

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
