"""ministack, an AWS emulator that runs deployed handlers and enforces their roles, and SAM aimed at it."""

import json
import os
import platform
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

ROOT = Path(__file__).parents[2]
REGION = "eu-west-1"
ARCHITECTURE = "arm64" if platform.machine() in ("arm64", "aarch64") else "x86_64"


def wait_for(condition, what, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what}")
        time.sleep(0.25)
    return found


class Emulator:
    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.folder, self.url = folder, f"http://127.0.0.1:{self.port}"
        # Told that it has just checked, SAM does not ask the package index for a newer self.
        (folder / "metadata.json").write_text(json.dumps({"lastVersionCheck": time.time()}))
        self.environment = {
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test",
            "AWS_REGION": REGION,  # as docs/deploy.md says; AWS_DEFAULT_REGION names another
            "AWS_ENDPOINT_URL": self.url,
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "DOCKER_HOST": f"unix://{folder}/no-docker",
            "SAM_CLI_TELEMETRY": "0",
            "SAM_CLI_POLL_DELAY": "0.5",
            "__SAM_CLI_APP_DIR": str(folder),
        }

    @contextmanager
    def running(self):
        settings = {
            "BIND_HOST": "127.0.0.1",
            "GATEWAY_PORT": str(self.port),
            "SFTP_ENABLED": "0",
            "IOT_MTLS_ENABLED": "0",
            "AUTH": "true",
            "TMPDIR": str(self.folder),
        }
        with (self.folder / "ministack.log").open("wb") as log:
            process = subprocess.Popen(
                [ROOT / ".venv-ministack/bin/ministack"],
                env=os.environ | self.environment | settings,
                cwd=self.folder,
                stdout=log,
                stderr=log,
                start_new_session=True,  # so that its functions' processes end with it
            )
        try:
            wait_for(lambda: process.poll() is not None or self._is_listening(), "ministack to start")
            assert process.poll() is None, (self.folder / "ministack.log").read_text()
            yield self
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def run(self, *command, stdin="", check=True):
        done = subprocess.run(
            command,
            env=os.environ | self.environment,
            cwd=ROOT,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert done.returncode == 0 or not check, done.stdout[-3000:] + done.stderr[-3000:]
        return done

    def client(self, service):
        import boto3

        return boto3.client(service, REGION, endpoint_url=self.url)

    def _is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0
