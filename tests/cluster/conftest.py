"""Real Postgres, Redis and Aegra workers, on loopback."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import pytest

from support.processes import free_port, until

ROOT = Path(__file__).parents[2]
BIN = ROOT / ".tools" / "cluster" / "bin"
TOKEN = "a-token-for-this-test"


class Cluster:
    token = TOKEN

    def __init__(self, folder, stack):
        self._folder, self._stack = folder, stack
        postgres, redis = free_port(), free_port()
        self._start_postgres(postgres)
        self._start("redis", [BIN / "redis-server", "--bind", "127.0.0.1", "--port", redis, "--save", ""])
        self._environment = os.environ | {
            "AEGRA_CONFIG": str(ROOT / "deploy" / "aegra.json"),
            "DATABASE_URL": f"postgresql://postgres@127.0.0.1:{postgres}/postgres",
            "REDIS_BROKER_ENABLED": "true",
            "REDIS_URL": f"redis://127.0.0.1:{redis}/0",
            "LEASE_DURATION_SECONDS": "10",
            "HEARTBEAT_INTERVAL_SECONDS": "2",
            "REAPER_INTERVAL_SECONDS": "1",
            "SOURCEBOOK_SERVER_TOKEN": TOKEN,
            "SOURCEBOOK_LOCAL_MODELS": "false",
        }

    def _start_postgres(self, port):
        data = Path(self._stack.enter_context(tempfile.TemporaryDirectory()))
        user = "nobody" if os.geteuid() == 0 else None  # Postgres refuses to run as root
        if user:
            shutil.chown(data, user)
        initdb = [BIN / "initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", data]
        subprocess.run(initdb, user=user, cwd=data, check=True, stdout=subprocess.DEVNULL)
        self._start(
            "postgres", [BIN / "postgres", "-D", data, "-h", "127.0.0.1", "-p", port, "-k", data], user=user
        )
        ready = [BIN / "pg_isready", "--quiet", "--host=127.0.0.1", f"--port={port}"]
        until(lambda: subprocess.run(ready).returncode == 0)

    def _start(self, name, command, **options):
        log = self._stack.enter_context((self._folder / f"{name}.log").open("w"))
        process = subprocess.Popen(
            list(map(str, command)), stdout=log, stderr=log, start_new_session=True, **options
        )
        self._stack.callback(self.kill, process)
        return process

    def kill(self, process):
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    def worker(self, name, **settings):
        """A worker's process and address, once it serves. Its home is `name`."""
        port = free_port()
        variables = {f"SOURCEBOOK_{key.upper()}": str(value) for key, value in settings.items()}
        process = self._start(
            name,
            [BIN / "uvicorn", "aegra_api.main:app", "--host", "127.0.0.1", "--port", port],
            env=self._environment | {"SOURCEBOOK_HOME": name} | variables,
        )

        def serves():
            assert process.poll() is None, (self._folder / f"{name}.log").read_text()
            with suppress(httpx.TransportError):
                return httpx.get(f"http://127.0.0.1:{port}/ready").is_success

        until(serves)
        return process, f"http://127.0.0.1:{port}"


@pytest.fixture
def cluster(tmp_path):
    with ExitStack() as stack:
        yield Cluster(tmp_path, stack)
