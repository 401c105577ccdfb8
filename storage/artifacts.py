"""What is too large for a checkpoint, stored under a hash of its content. The state holds references."""

from collections.abc import Iterable, Sequence
from typing import Any

from ..errors import StorageError
from ..evidence import Evidence, digest
from ..plans import ExecutionRecord, Task
from ..schemas import EvidenceRef, ExecutionRecordData, Json, plain
from .namespace import Namespace

_PREVIEW_CHARS = 160


class Artifacts:
    def __init__(self, namespace: Namespace[Json]) -> None:
        self._namespace = namespace
        self._known: dict[str, Json] = {}

    async def save(self, values: Iterable[Any]) -> list[str]:
        hashed = [(digest(value), value) for value in values]
        new = {key: value for key, value in hashed if key not in self._known}
        await self._namespace.put_all(new)
        self._known |= new
        return [key for key, _ in hashed]

    async def load(self, hashes: Sequence[str]) -> list[Any]:
        self._known |= await self._namespace.get_all(list(set(hashes) - self._known.keys()))
        if not self._known.keys() >= set(hashes):
            raise StorageError("The store has lost this run's evidence: resume with the store it began on.")
        return [self._known[key] for key in hashes]

    async def save_evidence(self, evidence: Sequence[Evidence]) -> list[EvidenceRef]:
        hashes = await self.save(
            item.model_dump(mode="json", exclude={"score", "query"}) for item in evidence
        )
        refs = []
        for item, key in zip(evidence, hashes, strict=True):
            preview = item.text[:_PREVIEW_CHARS]
            refs.append(
                EvidenceRef(key=item.key, hash=key, name=item.name, score=item.score, preview=preview)
            )
            if item.query:
                refs[-1]["query"] = item.query
            if item.lead:
                refs[-1]["lead"] = item.lead.key
        return refs

    async def load_evidence(self, refs: Sequence[EvidenceRef]) -> list[Evidence]:
        stored = await self.load([ref["hash"] for ref in refs])
        return [
            Evidence(**item, score=ref["score"], query=ref.get("query", ""))
            for ref, item in zip(refs, stored, strict=True)
        ]

    async def save_record(self, record: ExecutionRecord, task: Task) -> ExecutionRecordData:
        answers = [row.evidence for row in record.documents if row.evidence]
        refs = iter(await self.save_evidence([*record.evidence, *answers]))
        data: ExecutionRecordData = plain(record) | {"task_digest": task.digest}
        data["evidence"] = [next(refs) for _ in record.evidence]
        for row in data["documents"]:
            row["evidence"] = row["evidence"] and next(refs)
        if record.review:
            [data["review"]] = await self.save([record.review])
        return data

    async def load_record(self, data: ExecutionRecordData) -> ExecutionRecord:
        answers = [row["evidence"] for row in data["documents"] if row["evidence"]]
        loaded = iter(await self.load_evidence([*data["evidence"], *answers]))
        evidence = [next(loaded) for _ in data["evidence"]]
        rows = [{**row, "evidence": row["evidence"] and next(loaded)} for row in data["documents"]]
        [review] = await self.load([data["review"]]) if "review" in data else [None]
        return ExecutionRecord.model_validate(
            {**data, "evidence": evidence, "documents": rows, "review": review}
        )
