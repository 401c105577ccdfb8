"""Which of a report's sources have changed. It syncs and searches nothing, so it suits opening a report."""

from typing import Literal

from typing_extensions import TypedDict

from ..library import Library
from ..storage.run_store import Snapshot
from .anchors import Anchors
from .snapshots import documents_of, report_of


class ChangedSources(TypedDict):
    documents: dict[str, Literal["changed", "removed"]]  # by the name that the report gives them
    claims: list[str]  # the text of those whose quotes are known to be gone


def changed_sources(snapshot: Snapshot, library: Library | None) -> ChangedSources:
    """`library` is None if it has been deleted."""
    report = report_of(snapshot)
    cited = {item.document: item for item in report.passages.values() if item.kind == "document"}
    if not cited or not snapshot["payload"]["report"]["claims"]:  # a router's step may have withheld them
        return {"documents": {}, "claims": []}
    if library is None:
        return {"documents": {item.name: "removed" for item in cited.values()}, "claims": []}
    documents = documents_of(snapshot, library, snapshot["state"]["run"]["scope"])
    unsynced = {str(path): path.exists() for path in library.unsynced()}
    found = ChangedSources(documents={}, claims=[])
    for document, item in cited.items():
        info = documents.today(document)
        if info is None or not unsynced.get(info.path, True):
            found["documents"][item.name] = "removed"
        elif info.path in unsynced or not documents.unedited(item):
            found["documents"][item.name] = "changed"
    if found["documents"]:
        anchors = Anchors(documents)
        found["claims"] = [claim.text for claim in report.claims if not anchors.claim(claim, report.passages)]
    return found
