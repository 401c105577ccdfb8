"""The small models that run on this machine: embedding, reranking and entailment."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import urlsplit

import numpy as np
from numpy.typing import NDArray

from ..errors import ModelError
from ..language.detect import language_of
from ..settings import Settings
from .preparing import REVISIONS, identity, prepared

if TYPE_CHECKING:
    from .encoder import Encoder

_ROLES = (
    "embedding_model",
    "rerank_model",
    "reader_model",
    "entailment_model",
    "support_model",
    "extraction_model",
)
# Known without fetching them, so that a library in another language downloads nothing.
_ENGLISH_ONLY = frozenset(Settings.model_fields[role].default for role in _ROLES)
_REMEMBERED_PAIRS = 20_000

_encoders: dict[Path, "Encoder"] = {}
_loading = threading.Lock()
_logits: OrderedDict[bytes, tuple[float, ...]] = OrderedDict()
_remembering = threading.Lock()


class Entailment(NamedTuple):
    """Probabilities that a premise implies a hypothesis, leaves it open, or denies it."""

    entailment: float
    neutral: float
    contradiction: float


class LocalModels:
    """Cheap to make and safe to share: a model is loaded once a process, when it is first used."""

    def __init__(self, settings: Settings) -> None:
        self.enabled = settings.local_models
        self._settings = settings
        self._in_use: dict[str, Encoder] = {}

    @cached_property
    def embedding_name(self) -> str:
        """The model and its revision, which are recorded with stored vectors."""
        name = self._settings.embedding_model
        if url := self._settings.embedding_base_url:
            return f"{name}@{urlsplit(url).hostname}"
        if "@" in (known_as := identity(name)):
            return known_as
        revision = REVISIONS.get(name)
        if revision is None and self.enabled:
            with self._using("embedding_model") as encoder:
                revision = encoder.config.get("revision")
        return f"{name}@{revision}" if revision else name

    def made_vectors_of(self, recorded: str | None) -> bool:
        """Whether vectors recorded under this name can be compared with new ones."""
        if recorded is None:
            return False
        # Version 0.1 recorded a hub model's name without its revision.
        unversioned = not self._settings.embedding_base_url and recorded == self._settings.embedding_model
        return unversioned or recorded == self.embedding_name

    def can_embed(self, text: str) -> bool:
        return bool(self._settings.embedding_base_url) or self._knows("embedding_model", text)

    def can_embed_locally(self, text: str) -> bool:
        return not self._settings.embedding_base_url and self._knows("embedding_model", text)

    def can_rerank(self, text: str) -> bool:
        return self._knows("rerank_model", text)

    def can_read(self, text: str) -> bool:
        return self._knows("reader_model", text)

    def needs_multilingual(self, role: str) -> bool:
        """Whether other languages go to the multilingual model, because the one for this role is English."""
        if not self.enabled or (role == "embedding_model" and self._settings.embedding_base_url):
            return False
        if getattr(self._settings, role) in _ENGLISH_ONLY:
            return True
        with self._using(role) as encoder:
            return bool(encoder.config["languages"] == ["en"])

    @property
    def multilingual_name(self) -> str:
        name = self._settings.multilingual_embedding_model
        return f"{name}@{REVISIONS[name]}" if name in REVISIONS else identity(name)

    def can_entail(self, text: str) -> bool:
        return self._knows("entailment_model", text)

    def embed(self, texts: Sequence[str], multilingual: bool = False) -> NDArray[np.float32]:
        """A row of length one for each text."""
        if not texts:
            return np.zeros((0, 0), np.float32)
        if self._settings.embedding_base_url and not multilingual:
            from .embedding_endpoint import embed_remotely

            vectors = embed_remotely(texts, self._settings)
        else:
            role = "multilingual_embedding_model" if multilingual else "embedding_model"
            with self._using(role) as encoder:
                pooled = 1 if encoder.config["first_token_pooling"] else None
                vectors = np.stack([encoder.run(text)[:pooled].mean(axis=0) for text in texts])
        vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
        return vectors

    def rerank(self, query: str, texts: Sequence[str], multilingual: bool = False) -> list[float]:
        """A logit for each text: the higher, the better it answers the query."""
        return self._scores("multilingual_rerank_model" if multilingual else "rerank_model", query, texts)

    def read(self, query: str, texts: Sequence[str]) -> list[float]:
        """As `rerank`, on another scale. It is slower, and far better at other words."""
        return self._scores("reader_model", query, texts)

    def can_extract(self, text: str) -> bool:
        return self._knows("extraction_model", text)

    def extract(self, question: str, words: Sequence[str]) -> NDArray[np.float32]:
        """The logits that the answer starts and ends at each word, after a row for "no answer"."""
        with self._using("extraction_model") as encoder:
            if not any("QuestionAnswering" in name for name in encoder.config.get("architectures", ())):
                raise ValueError("it is not an extractive question answering model")
            return encoder.word_logits(question, words)

    def entail(self, pairs: Sequence[tuple[str, str]]) -> list[Entailment]:
        """Judge each (premise, hypothesis), in any language."""
        judged = []
        for pair in pairs:
            known = all(self._knows("entailment_model", text) for text in pair)
            role = "entailment_model" if known else "multilingual_entailment_model"
            judged.append(Entailment(*self._probabilities(role, pair, Entailment._fields)))
        return judged

    def support(self, premise: str, hypothesis: str) -> float:
        """The probability of entailment alone, from a larger model where one knows the language."""
        if self._knows("support_model", premise) and self._knows("support_model", hypothesis):
            return self._probabilities("support_model", (premise, hypothesis), ["entailment"])[0]
        return self.entail([(premise, hypothesis)])[0].entailment

    def fetch(self) -> None:
        """Download, prepare and try every local model in use, so that no network is needed later."""
        if self.enabled:
            if not self._settings.embedding_base_url:
                self.embed(["ready"])
            self.rerank("ready", ["ready"])
            self.read("ready", ["ready"])
            self.extract("ready", ["ready"])
            if self.needs_multilingual("embedding_model"):
                self.embed(["ready"], multilingual=True)
            if self.needs_multilingual("rerank_model"):
                self.rerank("ready", ["ready"], multilingual=True)
            self.entail([("ready", "ready")])
            self.support("ready", "ready")

    def _probabilities(self, role: str, pair: tuple[str, str], labels: Sequence[str]) -> list[float]:
        with self._using(role) as encoder:
            places = {name.lower(): int(at) for at, name in encoder.config.get("id2label", {}).items()}
            if not places.keys() >= set(labels):
                raise ValueError(f"its labels do not include {', '.join(labels)}")
            logits = np.array(_classify(encoder, *pair))
        odds = np.exp(logits - logits.max())
        return [float(odds[places[label]] / odds.sum()) for label in labels]

    def _scores(self, role: str, query: str, texts: Sequence[str]) -> list[float]:
        if not texts:
            return []
        with self._using(role) as encoder:
            if len(encoder.config.get("id2label", ())) != 1:
                raise ValueError("it is not a cross-encoder that gives one score")
            return [_classify(encoder, query, text)[0] for text in texts]

    def _knows(self, role: str, text: str) -> bool:
        if not self.enabled:
            return False
        if getattr(self._settings, role) in _ENGLISH_ONLY:
            return language_of(text) == "en"
        with self._using(role) as encoder:
            languages = encoder.config["languages"]
        return languages is None or language_of(text) in languages

    @contextmanager
    def _using(self, role: str) -> Iterator["Encoder"]:
        name = getattr(self._settings, role)
        if not self.enabled:
            raise ModelError(f"The {role} {name} cannot run, because local_models = false.")
        try:
            if role not in self._in_use:
                self._in_use[role] = _load(prepared(name))
            yield self._in_use[role]
        except Exception as error:  # the hub client, onnxruntime and tokenizers share no narrower class
            cause = " ".join(str(error).split())[:300].rstrip(".") or type(error).__name__
            raise ModelError(
                f"Cannot use the {role} {name}: {cause}. "
                f"Set {role} to another hub name or folder, or run without it: local_models = false."
            ) from error


def _load(folder: Path) -> "Encoder":
    with _loading:
        if folder not in _encoders:
            from .encoder import Encoder

            try:
                _encoders[folder] = Encoder(folder)
            except Exception as error:
                raise ValueError(f"delete {folder} to have it prepared again ({error})") from error
        return _encoders[folder]


def _classify(encoder: "Encoder", first: str, second: str) -> tuple[float, ...]:
    key = hashlib.blake2b(ascii((id(encoder), first, second)).encode(), digest_size=16).digest()
    with _remembering:
        if key in _logits:
            _logits.move_to_end(key)
            return _logits[key]
    logits = tuple(encoder.run(first, second)[0].tolist())
    with _remembering:
        _logits[key] = logits
        if len(_logits) > _REMEMBERED_PAIRS:
            _logits.popitem(last=False)
    return logits
