"""Follow a report's documents to where they are today, and tell an edit from a new reading."""

from collections.abc import Iterable, Mapping
from functools import cached_property

from ..evidence import Evidence
from ..library import DocumentInfo, Library, Scope


def document_ids(library: Library, evidence: Iterable[Evidence]) -> dict[str, str]:
    """What a snapshot keeps, to find its documents again under other names."""
    documents = list({item.document for item in evidence if item.kind == "document"})
    return {info.document: info.id for info in library.documents(documents)}


class Documents:
    def __init__(self, library: Library, scope: Scope, ids: Mapping[str, str]) -> None:
        self.library, self.scope, self._ids = library, scope, ids
        self._found: dict[str, DocumentInfo | None] = {}

    def today(self, document: str) -> DocumentInfo | None:
        """The one at its path, or else the one with its id. None if it has left the scope."""
        if document not in self._found:
            keys = [document, *([self._ids[document]] if document in self._ids else [])]
            found = (info for key in keys for info in self.library.documents([key])[:1])
            self._found[document] = next((info for info in found if info.document in self._in_scope), None)
        return self._found[document]

    def unedited(self, item: Evidence) -> bool:
        """Whether its file still has the same text, or the same bytes under a newer reader."""
        info = self.today(item.document)
        return info is not None and item.version in (info.version, *info.earlier_versions)

    @cached_property
    def _in_scope(self) -> set[str]:
        return {info.document for info in self.library.documents(self.scope)}
