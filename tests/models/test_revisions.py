"""Models are fetched at a pinned commit, and load from the hub's cache with no network."""

import os
import shutil
import sqlite3
import subprocess
import sys

import pytest
from huggingface_hub import hf_hub_download

from sourcebook.models.preparing import REVISIONS
from sourcebook.settings import Settings

MODEL = "Xenova/all-MiniLM-L6-v2"
COMMIT = REVISIONS[MODEL]
EMBED = """
import sys
from sourcebook.models.local import LocalModels
from sourcebook.settings import Settings
models = LocalModels(Settings(embedding_model=sys.argv[1]))
print(models.embed(["ready"]).shape[1], models.embedding_name)
"""


def test_every_default_model_is_pinned():
    defaults = [field.default for name, field in Settings.model_fields.items() if name.endswith("_model")]
    assert set(filter(None, defaults)) <= REVISIONS.keys()


@pytest.mark.parametrize("name", [MODEL, "house/embedder", f"house/embedder@{COMMIT}"])
def test_a_model_is_prepared_offline_from_the_hubs_cache(name, tmp_path):
    repository = name.partition("@")[0]
    cached = tmp_path / "hub" / f"models--{repository.replace('/', '--')}"
    for file in ("config.json", "tokenizer.json", "onnx/model_quantized.onnx"):
        copy = cached / "snapshots" / COMMIT / file
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(hf_hub_download(MODEL, file, revision=COMMIT), copy)
    (cached / "refs").mkdir()
    # Only a model without a pin follows the branch.
    (cached / "refs" / "main").write_text(COMMIT if name == "house/embedder" else "0" * 40)
    folders = {"HF_HUB_CACHE": str(cached.parent), "XDG_CACHE_HOME": str(tmp_path / "cache")}
    done = subprocess.run(
        [sys.executable, "-c", EMBED, name],
        env=os.environ | folders | {"HF_HUB_OFFLINE": "1"},
        capture_output=True,
        text=True,
    )
    assert done.stdout.split() == ["384", f"{repository}@{COMMIT}"], done.stderr


def test_vectors_keep_their_revision_and_those_without_one_stay_in_use(open_book, tmp_path):
    (tmp_path / "note.md").write_text("Staff are reimbursed for rail fares within a month.")
    book = open_book(local_models=True)
    book.add([tmp_path / "note.md"])
    db = sqlite3.connect(tmp_path / "home/libraries/default.db", isolation_level=None)
    assert db.execute("SELECT value FROM meta WHERE key = 'embedding_model'").fetchone() == (
        f"{MODEL}@{COMMIT}",
    )
    db.execute("UPDATE meta SET value = ? WHERE key = 'embedding_model'", [MODEL])
    assert open_book(local_models=True).search("train tickets")
    db.execute("UPDATE meta SET value = ? WHERE key = 'embedding_model'", [f"{MODEL}@{'0' * 40}"])
    db.close()
    with pytest.raises(Exception, match="was embedded with"):
        open_book(local_models=True).search("train tickets")
