import pytest

from sourcebook import SourcebookError
from sourcebook.settings import load_settings


def test_argument_beats_environment_beats_dotenv_beats_file(tmp_path, monkeypatch):
    (tmp_path / "sourcebook.toml").write_text("words = 100\nlanguage = 'de'\nlibrary = 'file'\ntimeout = 1")
    (tmp_path / ".env").write_text("SOURCEBOOK_LANGUAGE=fr\nSOURCEBOOK_LIBRARY=dotenv\nSOURCEBOOK_TIMEOUT=2")
    monkeypatch.setenv("SOURCEBOOK_LIBRARY", "environment")
    monkeypatch.setenv("SOURCEBOOK_TIMEOUT", "3")
    settings = load_settings(timeout=4)
    assert (settings.words, settings.language, settings.library, settings.timeout) == (
        100,
        "fr",
        "environment",
        4,
    )


def test_the_second_prefix_covers_the_pipeline_only(monkeypatch):
    monkeypatch.setenv("MA_PLANNER_MAX_TASKS", "4")
    monkeypatch.setenv("MA_MODEL", "another program's")
    assert (load_settings().planner_max_tasks, load_settings().model) == (4, None)
    monkeypatch.setenv("SOURCEBOOK_PLANNER_MAX_TASKS", "5")
    assert load_settings().planner_max_tasks == 5


def test_a_file_saved_by_notepad_is_read(tmp_path):
    (tmp_path / "sourcebook.toml").write_bytes(b"\xef\xbb\xbfwords = 100\r\n")
    assert load_settings().words == 100


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("SOURCEBOOK_MODLE", "x", "Did you mean 'model'"),
        ("SOURCEBOOK_WORKER_MAX_CONCURRENCY", "0", "worker_max_concurrency"),
        ("SOURCEBOOK_LIBRARY", "../elsewhere", "library"),
        ("SOURCEBOOK_PRICES", "{", "JSON"),
        ("SOURCEBOOK_WRITER_MODEL", "openai:x", "set `model`"),
    ],
)
def test_a_bad_setting_is_named(monkeypatch, name, value, cause):
    monkeypatch.setenv(name, value)
    with pytest.raises(SourcebookError, match=cause):
        load_settings()


def test_secrets_are_not_storable():
    settings = load_settings(model="m", api_key="s3cret", mcp_servers={"a": {"env": {"TOKEN": "s3cret"}}})
    assert settings.storable() == {"model": "m"}
    assert "s3cret" not in repr(settings)
