"""Small libraries on disk, and real child processes that use them."""

import subprocess
import sys
import textwrap
from pathlib import Path

from sourcebook.library import Library
from sourcebook.retrieval import Retriever
from sourcebook.settings import Settings

_PRELUDE = """
import os, sys
from pathlib import Path
from sourcebook.errors import *
from sourcebook.library import Library
from sourcebook.settings import Settings

def library(home="home"):
    return Library(Settings(home=home, local_models=False))

def lose_privileges():
    '''Root ignores permissions. All is imported first, since the new user may not read the interpreter.'''
    Path("warm.md").write_text("# Warm\\n\\nUp, é.")
    library("warm").add("warm.md")
    library("warm").search("warm")
    if os.geteuid() == 0:
        os.setuid(65534)
"""


def open_library(home="home", **settings) -> Library:
    return Library(Settings(**{"home": home, "local_models": False} | settings))


def write(folder, files: dict[str, str | bytes]) -> Path:
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return Path(folder).absolute()


def library_of(files: dict[str, str | bytes], **settings) -> Library:
    library = open_library(**settings)
    library.add(write("docs", files))
    return library


def found(library, query, mode="words", k=5, scope=None) -> list[str]:
    return [passage.name for passage in Retriever(library, scope).search(query, k, mode)]


def names(library, scope=None) -> list[str]:
    return [info.name for info in library.documents(scope)]


def start(code: str, cwd=None) -> subprocess.Popen:
    command = [sys.executable, "-c", _PRELUDE + textwrap.dedent(code)]
    return subprocess.Popen(command, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def finish(child: subprocess.Popen) -> list[str]:
    output, errors = child.communicate(timeout=120)
    assert child.returncode == 0, errors
    return output.splitlines()


def everything(library, queries=()) -> dict:
    """All that a library shows, to compare it with another."""
    documents = library.documents()
    modes = "auto", "words", "local", "global", "chain"
    return {
        "documents": [info.model_dump(exclude={"id"}) for info in documents],
        "texts": [library.text(info.document) for info in documents],
        "passages": [library.passages(info.document) for info in documents],
        "unread": library.unread(),
        "fingerprint": library.fingerprint(),
        "communities": library.communities(),
        "searches": [Retriever(library).search(query, 6, mode) for query in queries for mode in modes],
        "entities": [
            (library.entities_in(query), Retriever(library).retrieve(query, mode="local").related)
            for query in queries
        ],
        "problems": library.check(),
    }
