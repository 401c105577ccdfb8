"""Fetches a small model and keeps it ready to run in the user's cache folder."""

import json
import re
import shutil
import sys
from collections.abc import Collection
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from ..evidence import digest
from ..language.terms import HAN

# The commit of each model that sourcebook chooses. Any other is pinned in its setting, as `name@revision`.
REVISIONS = {
    "MoritzLaurer/deberta-v3-base-zeroshot-v2.0": "8e7e5af5983a0ddb1a5b45a38b129ab69e2258e8",
    "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli": "8adb042d524ecd5c26d3e3ba0e3fbcf7e2d0864c",
    "Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9",
    "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1": "1427fd652930e4ba29e8149678df786c240d8825",
    "cross-encoder/ms-marco-MiniLM-L6-v2": "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    "cross-encoder/nli-deberta-v3-xsmall": "a150876415327c80daeff35ca6f68f5ed8cf5c24",
    "deepset/tinyroberta-squad2": "12b287c9df677e28b07f0a023850dba68c997dbf",
    "ibm-granite/granite-embedding-107m-multilingual": "d6cffd338414d6a1c1f5decfad5fec62eebc90d5",
    "mixedbread-ai/mxbai-rerank-xsmall-v1": "b5c6e9da73abc3711f593f705371cdbe9e0fe422",
}
_LAYOUT = "v1"  # raise it when the prepared files' format changes, or a commit above is replaced
_SAFETENSORS = "model.safetensors"
_BUILDABLE = ("bert", "roberta", "xlm-roberta", "deberta-v2")
_POOLING = "1_Pooling/config.json"
_INT8_GRAPHS = ("onnx/model_quantized.onnx", "model_quantized.onnx")
_GRAPHS = ("model.onnx", "onnx/model.onnx")
# English vocabularies hold a few hundred Chinese characters; one that can read Chinese has thousands.
_MANY_HAN_TOKENS = 2000
_MULTILINGUAL_VOCABULARY = 100_000


def identity(name: str) -> str:
    """A hub name as it is. A folder's name, with a mark that changes when its model does."""
    folder = Path(name).expanduser()
    if not folder.is_dir():
        return name
    files = [folder / file for file in (*_INT8_GRAPHS, _SAFETENSORS, *_GRAPHS)]
    stamps = [(file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.exists()]
    return f"{folder.resolve().name}@{digest(stamps)}"


def prepared(name: str) -> Path:
    """A folder with `model.onnx`, `tokenizer.json` and `config.json`. Only the first call does any work."""
    known_as = identity(name)
    readable = re.sub(r"[^\w.-]+", "-", known_as)[-60:]
    target = user_cache_path("sourcebook") / "models" / _LAYOUT / f"{readable}-{digest(known_as)[:8]}"
    if target.is_dir():
        return target

    from filelock import FileLock

    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{target}.lock"):
        if not target.is_dir():
            partial = Path(f"{target}.partial")
            shutil.rmtree(partial, ignore_errors=True)  # left by a process that was killed
            partial.mkdir()
            _prepare(name, partial)
            partial.rename(target)
    return target


def _prepare(name: str, target: Path) -> None:
    source = Path(name).expanduser()
    on_hub = not source.is_dir()
    if on_hub:
        source = _download(name)
    print(f"Preparing the model {name}. This is done once.", file=sys.stderr)
    config = _read_json(source / "config.json")
    present = [file for file in (*_INT8_GRAPHS, _SAFETENSORS, *_GRAPHS) if (source / file).exists()]
    weights = _choose_weights(present, config)
    if weights == _SAFETENSORS:
        from .onnx_builder import build

        build(source, config, target)
    else:
        shutil.copyfile(source / weights, target / "model.onnx")
        for side_file in source.glob(f"{weights}?data"):
            shutil.copyfile(side_file, target / side_file.name)
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")
    pooling = _read_json(source / _POOLING) if (source / _POOLING).exists() else {}
    config["first_token_pooling"] = bool(pooling.get("pooling_mode_cls_token"))
    config["languages"] = _languages(source, config)
    if config.get("model_type") == "xlm-roberta":
        config["vocabulary"] = digest(_read_json(source / "tokenizer.json")["model"])
    config["revision"] = source.name if on_hub else None  # the hub's cache names a folder after its commit
    (target / "config.json").write_text(json.dumps(config), "utf-8")


def _download(name: str) -> Path:
    repository, _, revision = name.partition("@")
    if not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", repository):
        raise FileNotFoundError("there is no such folder")

    from huggingface_hub import constants, hf_hub_download, list_repo_files

    if not constants.HF_HUB_OFFLINE:
        print(f"Fetching the model {name}.", file=sys.stderr)
    config = Path(str(hf_hub_download(repository, "config.json", revision=revision or REVISIONS.get(name))))
    if constants.HF_HUB_OFFLINE:
        return config.parent  # the hub's cache, as it is
    commit = config.parent.name
    present = list_repo_files(repository, revision=commit)
    weights = _choose_weights(present, _read_json(config))
    for file in ("tokenizer.json", "README.md", _POOLING, weights, f"{weights}_data", f"{weights}.data"):
        if file in present:
            hf_hub_download(repository, file, revision=commit)
    return config.parent


def _choose_weights(present: Collection[str], config: dict[str, Any]) -> str:
    buildable = [_SAFETENSORS] if config.get("model_type") in _BUILDABLE else []
    for file in (*_INT8_GRAPHS, *buildable, *_GRAPHS):
        if file in present:
            return file
    raise ValueError("it has neither a model.onnx nor BERT, RoBERTa or DeBERTa-v3 safetensors")


def _languages(source: Path, config: dict[str, Any]) -> list[str] | None:
    """What the model card lists, or else what the vocabulary suggests. None is any language."""
    card = source / "README.md"
    header = re.match(r"---\n(.*?\n)---", card.read_text("utf-8"), re.DOTALL) if card.exists() else None
    listed = re.search(r"^language:(.*\n(?: *- .*\n)*)", header[1], re.MULTILINE) if header else None
    if listed:
        codes = re.findall(r"[a-z]+", listed[1])
        return None if "multilingual" in codes else codes
    vocabulary = _read_json(source / "tokenizer.json")["model"]["vocab"]
    tokens = (entry if isinstance(entry, str) else entry[0] for entry in vocabulary)
    if sum(bool(re.search(f"[{HAN}]", token)) for token in tokens) < _MANY_HAN_TOKENS:
        return ["en"]
    return None if config.get("vocab_size", 0) > _MULTILINGUAL_VOCABULARY else ["zh"]


def _read_json(path: Path) -> dict[str, Any]:
    return dict(json.loads(path.read_bytes()))
