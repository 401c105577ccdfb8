"""Write one section. If a model must judge it, `check` does that for all sections together."""

from collections.abc import Mapping

from ..errors import BudgetError, UsageError
from ..events import emit
from ..evidence import Citation, Claim, Evidence
from ..reasoning.calculations import with_calculations
from ..refresh.standing import with_standing
from ..report.labels import label
from ..report.structure import SectionPlan, Written
from ..schemas import SectionData, plain
from ..state import SectionInput, Sections
from .fan_out import evidence_keys
from .run import Run


async def write(sent: SectionInput, run: Run) -> Sections:
    section, brief = SectionPlan.model_validate(sent["section"]), await run.brief(sent["brief"])
    passages, keys = await run.resolve(sent["evidence"]), evidence_keys(section.evidence)
    if unknown := set(keys) - passages.keys():
        raise UsageError(f"Section '{section.section_id}' names evidence that no task found: {min(unknown)}.")
    try:
        written = await run.reasoner.write(brief, section, {key: passages[key] for key in keys})
    except BudgetError as error:
        written = Written(out_of_budget=str(error))
    data = (
        section_data(section.title, written)
        if written.draft
        else await finished(sent, written, passages, run)
    )
    return {"sections": {section.section_id: data}}


async def finished(
    sent: SectionInput, written: Written, passages: Mapping[str, Evidence], run: Run
) -> SectionData:
    """A checked section, as the state keeps it. It is streamed now."""
    section, brief = SectionPlan.model_validate(sent["section"]), await run.brief(sent["brief"])
    cap, loss = written.out_of_budget, "budget_repair" if written.claims else "budget_quotes"
    if cap and not written.claims:  # the report will be `partial`, and say that this section is quotations
        evidence = {key: passages[key] for key in evidence_keys(section.evidence)}
        written = await run.local.write(brief, section, evidence)

    with_calculations(written.claims, passages)
    written.claims = with_standing([Claim.model_validate(c) for c in sent["standing"]], written.claims)
    mark_superseded(written.claims, sent["superseded"], passages)  # now, because the section is streamed
    data = section_data(section.title, written)
    if cap:
        data["out_of_budget"] = cap
        data["missing"] = label(loss, brief.language, section=section.title or section.question)
    if not sent["private"]:
        announce_section(section.section_id, data, passages)
    return data


def mark_superseded(claims: list[Claim], documents: list[str], evidence: Mapping[str, Evidence]) -> None:
    """A document's own notice that it has been retired is not out of date."""
    old = set(documents)

    def is_old(citation: Citation) -> bool:
        passage = evidence.get(citation.passage)
        return citation.document in old and not (passage and citation.quote in passage.notice)

    for claim in claims:
        claim.superseded = bool(claim.citations) and all(map(is_old, claim.citations))


def section_data(title: str, written: Written) -> SectionData:
    data: SectionData = {
        "title": title,
        "claims": [plain(claim) for claim in written.claims],
        "findings": [plain(finding) for finding in written.findings],
        "gaps": written.gaps,
        "checked": [claim.digest for claim in written.claims],
    }
    if written.draft:
        data["draft"] = plain(written.draft)
    return data


def announce_section(section_id: str, section: SectionData, evidence: Mapping[str, Evidence]) -> None:
    cited = {citation["passage"] for claim in section["claims"] for citation in claim["citations"]}
    passages = {key: plain(item) for key, item in evidence.items() if key in cited}
    emit(
        "section", section_id=section_id, title=section["title"], claims=section["claims"], passages=passages
    )
