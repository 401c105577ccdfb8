"""The table that answers an `each_document` task. Code writes it, so no document is left out."""

from ..evidence import Claim
from ..plans import ExecutionRecord
from .labels import label
from .structure import Written

_REASONS = {
    "unsure": "This passage may have it, and a person should look.",
    "not_found": "No passage of it was judged to have this.",
}


def table_id(task_id: str) -> str:
    return f"table-{task_id}"


def document_table(record: ExecutionRecord, language: str) -> Written:
    section_id = table_id(record.task_id)
    header = [label(key, language) for key in ("document", "outcome", "quote")]
    claims = [Claim(text=" | ".join(header), section_id=section_id, form="header", cells=header)]
    for row in record.documents:
        found = row.evidence
        cells = [row.name, label(row.outcome, language), found.text if found else row.reason]
        claims.append(
            Claim(
                text=" | ".join(filter(None, cells)),
                section_id=section_id,
                form="row",
                cells=cells,
                verdict="supported" if row.outcome == "found" and found else "unchecked",
                citations=[found.cite()] if found else [],
                reason=row.reason or _REASONS.get(row.outcome, ""),
            )
        )
    return Written(claims=claims)
