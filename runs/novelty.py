"""Tell the text that a published report cannot have seen."""

from collections.abc import Iterable
from typing import NamedTuple

from ..evidence import Evidence, digest
from ..language.sentences import sentence_spans, sentences
from ..language.terms import terms
from ..library import Library, Scope
from ..report.changes import overlap
from ..state import Data

_HASH_CHARS = 8
_ALIKE = 0.6  # the share of words at which two sentences are versions of one


class News(NamedTuple):
    """A new sentence of a passage."""

    passage: Evidence
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.passage.text[self.start : self.end]


def library_now(library: Library, scope: Scope) -> Data:
    """Enough to tell later which documents are new or edited."""
    return {
        "fingerprint": library.fingerprint(scope),
        "versions": [info.version[:_HASH_CHARS] for info in library.documents(scope)],
    }


def passages_now(library: Library, evidence: Iterable[Evidence]) -> list[str]:
    """Enough to tell later which passages of the documents that gave evidence are new or edited."""
    read = {item.document: item.version for item in evidence if item.kind == "document"}
    return [
        _hash(passage)
        for document, version in read.items()
        if library.count([document])
        for passage in library.passages(document)
        if passage.version == version
    ]


class Novelty:
    def __init__(self, dossier: Data, library: Library) -> None:
        self._library = library
        self._versions, self._passages = set(dossier["library"]["versions"]), set(dossier["passages"])
        payload = dossier["payload"]
        gathered = [item for record in payload["execution_records"] for item in record["evidence"]]
        self._seen = {s for item in [*gathered, *dossier["carried"]] for s in sentences(item["text"])}
        self._quotes = [c["quote"] for claim in payload["report"]["claims"] for c in claim["citations"]]

    def new_in(self, item: Evidence) -> list[News]:
        unedited = item.version[:_HASH_CHARS] in self._versions or _hash(item) in self._passages
        if item.kind == "document" and unedited:
            return []
        found = (News(item, *span) for span in sentence_spans(item.text))
        return [news for news in found if news.text not in self._seen]

    def beside(self, cited: Evidence) -> list[News]:
        """What was added to a cited passage, and the new wording of what was quoted from it."""
        current = self._library.documents([cited.document]) if cited.kind == "document" else []
        if all(info.version == cited.version for info in current):  # gone, or unchanged
            return []
        before = sentences(cited.text)
        left_out = [old for old in before if not any(q in old or old in q for q in self._quotes)]
        now = [
            passage
            for passage in self._library.passages(cited.document)
            if passage.headings == cited.headings != [] or any(old in passage.text for old in before)
        ]
        gone = [old for old in left_out if not any(old in passage.text for passage in now)]
        found = [news for passage in now for news in self.new_in(passage)]
        return [news for news in found if not any(_alike(news.text, old) for old in gone)]


def _hash(passage: Evidence) -> str:
    return digest(passage.text)[:_HASH_CHARS]


def _alike(first: str, second: str) -> bool:
    return overlap(set(terms(first)), set(terms(second))) >= _ALIKE
