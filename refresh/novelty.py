"""Tell the text that a published report cannot have seen."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from ..evidence import Evidence, digest
from ..language.sentences import sentence_spans, sentences
from ..language.terms import terms
from ..library import Library, Scope
from ..report.changes import overlap
from ..storage.run_store import LibraryVersion, Snapshot
from .documents import Documents
from .snapshots import carried_by, records_of, report_of

_HASH_CHARS = 8
_ALIKE = 0.6  # the share of words at which two sentences are versions of one


class NewSentence(NamedTuple):
    passage: Evidence
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.passage.text[self.start : self.end]


def library_version(library: Library, scope: Scope) -> LibraryVersion:
    return {
        "fingerprint": library.fingerprint(scope),
        "versions": [info.version[:_HASH_CHARS] for info in library.documents(scope)],
    }


def only_read_anew(then: LibraryVersion, library: Library, scope: Scope) -> bool:
    """Whether the same files are in scope, unedited, and a newer reader has read them since."""
    left, read_anew = Counter(then["versions"]), False
    for info in library.documents(scope):
        versions = [version[:_HASH_CHARS] for version in (info.version, *info.earlier_versions)]
        if not (known := next((version for version in versions if left[version]), None)):
            return False
        left[known] -= 1
        read_anew |= known in versions[1:]
    return read_anew and not left.total()


def passage_hashes(library: Library, evidence: Iterable[Evidence]) -> list[str]:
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
    def __init__(self, snapshot: Snapshot, documents: Documents) -> None:
        self._documents, self._library = documents, documents.library
        self._versions = set(snapshot["library"]["versions"] if snapshot["library"] else ())
        self._passages = set(snapshot["passages"])
        found = [item for record in records_of(snapshot) for item in record.evidence]
        self._seen = {s for item in [*found, *carried_by(snapshot)] for s in sentences(item.text)}
        self._quotes: defaultdict[str, list[str]] = defaultdict(list)
        for citation in (c for claim in report_of(snapshot).claims for c in claim.citations):
            self._quotes[citation.document].append(citation.quote)

    def new_in(self, item: Evidence) -> list[NewSentence]:
        if item.kind == "document" and (self._was_there(item) or _hash(item) in self._passages):
            return []
        found = (NewSentence(item, *span) for span in sentence_spans(item.text))
        return [news for news in found if news.text not in self._seen]

    def beside(self, cited: Evidence) -> list[NewSentence]:
        """What was added to a cited passage, and the new wording of what was quoted from it."""
        current = self._documents.today(cited.document) if cited.kind == "document" else None
        if current is None or self._documents.unedited(cited):
            return []
        before = sentences(cited.text)
        left_out = [
            old for old in before if not any(q in old or old in q for q in self._quotes[cited.document])
        ]
        now = [
            passage
            for passage in self._library.passages(current.document)
            if passage.headings == cited.headings != [] or any(old in passage.text for old in before)
        ]
        gone = [old for old in left_out if not any(old in passage.text for passage in now)]
        found = [news for passage in now for news in self.new_in(passage)]
        return [news for news in found if not any(_alike(news.text, old) for old in gone)]

    def _was_there(self, item: Evidence) -> bool:
        info = self._documents.today(item.document)
        versions = [item.version, *(info.earlier_versions if info else ())]
        return any(version[:_HASH_CHARS] in self._versions for version in versions)


def _hash(passage: Evidence) -> str:
    return digest(passage.text)[:_HASH_CHARS]


def _alike(first: str, second: str) -> bool:
    return overlap(set(terms(first)), set(terms(second))) >= _ALIKE
