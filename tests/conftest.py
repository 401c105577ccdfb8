import os

import pytest


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """No test sees the developer's settings, keys or home folder."""
    monkeypatch.chdir(tmp_path)
    for name in os.environ:
        if name.startswith(("SOURCEBOOK_", "MA_", "LANGSMITH_", "LANGCHAIN_")) or name.endswith("_API_KEY"):
            monkeypatch.delenv(name)
