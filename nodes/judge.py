"""What `check` first does with a model's drafts: search for their gaps, and judge them together."""

from contextlib import suppress

from ..errors import BudgetError
from ..events import think
from ..evidence import Claim
from ..report.structure import Outline, Written
from ..schemas import SectionData, plain
from ..state import DELETE, PlanExecuteState, Writing
from .fan_out import brief_of, section_inputs
from .outline import superseded_in
from .run import Run
from .write import finished


def is_edited(section: SectionData) -> bool:
    return [claim.digest for claim in Written.model_validate(section).claims] != section.get("checked")


async def search_gaps(outline: Outline, state: PlanExecuteState, run: Run) -> Writing:
    """Send back each section for whose gaps the library has passages. Empty if there is none."""
    if state["refreshing"] or any(section.instruction for section in outline.sections):
        return {}  # once only
    drafts, carried, again = _drafts(outline, state), list(state["carried"]), []
    for section in outline.sections:
        written = drafts.get(section.section_id)
        if not written or not written.draft or is_edited(state["sections"][section.section_id]):
            continue
        found = []
        with suppress(BudgetError):  # the gap stays named, and what is left of the budget is for checking
            found = await run.reasoner.search_gaps(section, written)
        if found:
            wanted = " ".join(written.gaps) or section.question
            think("check", f"Found more on: {wanted}", section_id=section.section_id)
            # A draft's keys must keep their meaning. With no text, what was read was of no use.
            read = written.draft.passages if written.draft.text else []
            section.evidence, section.draft = [*read, *(item.key for item in found)], written.draft.text
            section.instruction = f"The last sources are new. Work in only what truly answers this: {wanted}"
            carried += await run.artifacts.save_evidence(found)
            again.append(section.section_id)
    if not again:
        return {}
    return {
        "report_outline": plain(outline),
        "sections": dict.fromkeys(again, DELETE),
        "carried": carried,
        "superseded": await superseded_in(await run.evidence({**state, "carried": carried})),
    }


async def judge_drafts(outline: Outline, state: PlanExecuteState, run: Run) -> dict[str, SectionData]:
    if not (drafts := _drafts(outline, state)):
        return {}
    brief, evidence = await run.brief(brief_of(state)), await run.evidence(state)
    brief.outline = outline
    inputs = section_inputs([plain(s) for s in outline.sections if s.section_id in drafts], state)
    sections = {}
    for sent, written in zip(inputs, await run.reasoner.check(brief, drafts, evidence), strict=True):
        name = sent["section"]["section_id"]
        sections[name] = await finished(sent, written, evidence, run)
        if is_edited(state["sections"][name]):
            judged = Written.model_validate(sections[name])
            claims = _with_edits(drafts[name].claims, state["sections"][name]["checked"], judged)
            sections[name]["claims"] = [plain(claim) for claim in claims]
    return sections


def _drafts(outline: Outline, state: PlanExecuteState) -> dict[str, Written]:
    sections = {s.section_id: state["sections"][s.section_id] for s in outline.sections}
    return {name: Written.model_validate(data) for name, data in sections.items() if data.get("draft")}


def _with_edits(shown: list[Claim], unedited: list[str], judged: Written) -> list[Claim]:
    """The claims as a person left them, of which those that they did not touch are now judged."""
    by_text = {claim.text: claim for claim in judged.claims}
    by_text |= {f.sentence: by_text[f.correction] for f in judged.findings if f.correction in by_text}
    claims = [by_text.get(claim.text) if claim.digest in unedited else claim for claim in shown]
    return [claim for claim in claims if claim]
