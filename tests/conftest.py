import gc
import os
import shutil
import signal
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
from model_cache import cache_models

from sourcebook import Sourcebook
from sourcebook.models.encoder import Encoder
from support.author import author
from support.handbook import write_handbook
from support.scripted import ScriptedServer

# A shell's background job ignores Ctrl-C, and so would the processes that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)
gc.set_threshold(50_000, 20, 20)  # with so much imported, frequent collections slow every test
_UNCACHED = Encoder.run


@pytest.fixture(scope="session", autouse=True)
def shared_model_results(tmp_path_factory, worker_id):
    """Many tests read the same passages, so a model reads each once in a run, for all its workers."""
    own = tmp_path_factory.getbasetemp()
    cache_models((own if worker_id == "master" else own.parent) / "models.db")


@pytest.fixture(autouse=True)
def models_run_in_their_own_tests(request, monkeypatch):
    if request.path.parent.name == "models":
        monkeypatch.setattr(Encoder, "run", _UNCACHED)


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """No test sees the developer's settings, keys or home folder."""
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.startswith(("SOURCEBOOK_", "MA_", "LANGSMITH_", "LANGCHAIN_")) or name.endswith("_API_KEY"):
            monkeypatch.delenv(name)


@pytest.fixture
def public():
    """A folder that a user other than root can enter."""
    folder = Path(tempfile.mkdtemp())
    folder.chmod(0o777)
    yield folder
    for path in [*folder.glob("*"), *folder.glob("*/*"), *folder.glob("*/*/*")]:
        path.chmod(0o777)
    shutil.rmtree(folder)


@pytest.fixture
def handbook(tmp_path):
    return write_handbook(tmp_path / "handbook")


@pytest.fixture
def open_book(tmp_path):
    """Opens books on one home. Local models are off unless a test is about what they add."""
    with ExitStack() as books:
        yield lambda **settings: books.enter_context(
            Sourcebook(tmp_path / "home", **{"local_models": False, "retry_wait": 0.001} | settings)
        )


@pytest.fixture
def book(open_book, handbook):
    book = open_book()
    book.add(handbook)
    return book


@pytest.fixture
def model():
    """A faithful model on loopback. A test may replace its `respond`."""
    with ScriptedServer(author) as server:
        yield server
