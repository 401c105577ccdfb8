"""Run the product as its users do: in a process of its own."""

import os
import socket
import subprocess
import sys
import time

COMMAND = [sys.executable, "-m", "sourcebook"]


def words_only():
    return os.environ | {"SOURCEBOOK_LOCAL_MODELS": "false"}


def sourcebook(*arguments, **options):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)],
        capture_output=True,
        text=True,
        env=words_only(),
        stdin=subprocess.DEVNULL,
        timeout=120,
        **options,
    )


def until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]
