from contextlib import ExitStack

import pytest

from support.handbook import FILES
from support.servers import served


@pytest.fixture
def serve(tmp_path):
    """Starts a server on the test's home, with the handbook uploaded unless other `files` are given."""
    with ExitStack() as servers:

        def start(files=FILES, **settings):
            chosen = {"home": tmp_path / "home", "local_models": False, "retry_wait": 0.001} | settings
            client = servers.enter_context(served(**chosen))
            if files:
                client.upload(files)
            return client

        yield start


@pytest.fixture
def client(serve):
    return serve()
