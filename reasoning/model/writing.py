"""Write one section from its evidence and the brief that all writers share, and check every sentence."""

import asyncio
import re
from collections.abc import Mapping, Sequence

from ...checking.checker import Checker
from ...checking.repair import check_draft
from ...checking.versions import superseded
from ...evidence import Claim, Evidence
from ...models.gateway import Gateway
from ...models.tokens import count_tokens
from ...report.structure import SectionPlan, Written
from ...settings import Settings
from ..protocol import Brief
from .editor import ModelEditor
from .effort import is_chosen
from .lengths import count_words, reply_tokens
from .prompting import Field, known_text, prompt, require_room, safe_label, source_blocks, with_reminder
from .selecting import select

_REDUCTIONS = 2
_GAPS_A_SECTION = 2
_TOKENS_A_CELL = 60
_NOTHING = re.compile(r"\W*(?:NONE\W*)?")
_MISSING = re.compile(r"^\W*MISSING\W*:(.*)$", re.M)


def shared_brief(brief: Brief) -> dict[str, Field]:
    """What every writer of one report is told."""
    return {
        "request": brief.query,
        "audience": brief.outline.audience,
        "terms": brief.outline.terms,
        "instructions": brief.instructions,
        "preferences": brief.preferences,
    }


class Writer:
    def __init__(self, gateway: Gateway, checker: Checker, settings: Settings) -> None:
        self._gateway, self._checker, self._settings = gateway, checker, settings

    async def section(self, brief: Brief, section: SectionPlan, evidence: Mapping[str, Evidence]) -> Written:
        """In one pass, unless the user has limited the passages of a pass. A table is never split."""
        items, texts = await self._condensed(section, list(evidence.values()))
        limited = "section_max_evidence" in self._settings.model_fields_set and not section.rows
        size = self._settings.section_max_evidence if limited else max(1, len(items))
        passes = [items[start : start + size] for start in range(0, len(items), size)]
        written = Written()
        for done, batch in enumerate(passes):
            words = section.words - sum(count_words(claim.text) for claim in written.claims)
            await self._pass(brief, section, batch, texts, words // (len(passes) - done), written)
            if written.out_of_budget and written.claims:
                break
        if len(passes) > 1:  # one pass's sources may answer what another's left open
            written.gaps = []
        return written

    async def _pass(
        self,
        brief: Brief,
        section: SectionPlan,
        batch: Sequence[Evidence],
        texts: Mapping[str, str],
        words: int,
        written: Written,
    ) -> None:
        words, carry = max(words, 15), self._settings.section_max_context_chars
        question = section.question or brief.query
        changes: dict[str, Field] = {
            "so_far": " ".join(claim.text for claim in written.claims)[-carry:] if carry else "",
            "draft": "" if written.claims else section.draft,
            "change": section.instruction,
        }
        fields: dict[str, Field] = {
            **shared_brief(brief),
            "request": brief.query if section.title else "",
            "outline": [f"{s.title}: {s.question}" for s in brief.outline.sections if section.title],
            "section": section.title,
            "question": question,
            "columns": [column.query for column in section.columns],
            "rows": section.rows,
            "assumptions": brief.assumptions,
            "language": brief.language,
            "words": words,
        }
        sources = source_blocks(batch, texts, await asyncio.to_thread(superseded, batch))
        wanted = {"section": section.title, "compare": section.rows, "continue": any(changes.values())}
        also = [name for name, applies in wanted.items() if applies]
        request = with_reminder(prompt("write", fields | changes, sources, also), question)
        room = reply_tokens(words) + _TOKENS_A_CELL * len(section.rows) * len(section.columns)
        reply = await self._gateway.text("writer", request, max_tokens=room, final=True)
        draft = _MISSING.sub("", reply)
        if _NOTHING.fullmatch(draft):
            # "Nothing" holds only for the sources that the model saw.
            require_room(request)
            if request.left_out:
                await self._pass(brief, section, batch[-request.left_out :], texts, words, written)
            return
        keyed = {f"E{number}": item for number, item in enumerate(batch, 1)}
        editor = ModelEditor(self._gateway)
        checked = await check_draft(section.section_id, draft, keyed, self._checker, editor, section.title)
        _complete_table(checked.claims, section, draft, keyed)
        offset, said = max((c.block + 1 for c in written.claims), default=0), {c.text for c in written.claims}
        written.claims += [
            claim.model_copy(update={"block": claim.block + offset})
            for claim in checked.claims
            if claim.text not in said or claim.form == "header"
        ]
        written.findings += checked.findings
        written.out_of_budget = checked.out_of_budget
        if checked.claims and not request.left_out:
            known = known_text(batch, brief.query, question)
            gaps = (safe_label(line, known, "") for line in _MISSING.findall(reply))
            written.gaps = [gap for gap in gaps if gap][:_GAPS_A_SECTION]

    async def _condensed(
        self, section: SectionPlan, items: list[Evidence]
    ) -> tuple[list[Evidence], dict[str, str]]:
        """Map-reduce: keep each passage's key sentences, until they fit. Citations go to the passages."""
        settings = self._settings
        wanted = settings.enable_mapreduce and is_chosen(settings, "mapreduce_threshold") and not section.rows
        if not wanted or len(items) <= settings.mapreduce_threshold:
            return items, {}
        groups = [[item] for item in items]
        for _ in range(_REDUCTIONS):
            groups = await select("select", section.question, groups, self._gateway, settings)
            if sum(count_tokens(s.text) for group in groups for s in group) <= settings.max_tokens_per_reduce:
                break
        texts = {
            item.key: " ".join(sentence.text for sentence in sorted(group, key=lambda s: s.start))
            for item, group in zip(items, groups, strict=True)
            if group
        }
        return [item for item in items if item.key in texts], texts


def _complete_table(
    claims: list[Claim], section: SectionPlan, draft: str, keyed: Mapping[str, Evidence]
) -> None:
    """Give a comparison its planned headings, and each cell its own citations."""
    rows = [
        line.strip().strip("|").split("|") for line in draft.splitlines() if line.lstrip().startswith("|")
    ]
    by_label = {tuple(re.findall(r"\w+", re.sub(r"\[E.*?\]", "", row[0]))): row for row in rows}
    for claim in claims:
        if claim.form == "header" and len(claim.cells) == len(section.columns) + 1 > 1:
            planned = [column.query for column in section.columns]
            claim.cells[1:] = [cell or name for cell, name in zip(claim.cells[1:], planned, strict=True)]
            claim.text = f"| {' | '.join(claim.cells)} |"
        elif claim.form == "row":
            row = by_label.get(tuple(re.findall(r"\w+", claim.cells[0])), [])
            named = [[keyed[key] for key in re.findall(r"\bE\d+\b", cell) if key in keyed] for cell in row]
            if len(row) == len(claim.cells) and any(named[:-1]):
                claim.cell_passages = [_behind(claim, sources, named) for sources in named]


def _behind(claim: Claim, sources: list[Evidence], named: list[list[Evidence]]) -> list[str]:
    """The passages that a cell named, and any that the check found in their documents and no cell named."""
    taken = {item.key for cell in named for item in cell} - {item.key for item in sources}
    documents = {item.document for item in sources}
    return list(
        dict.fromkeys(
            c.passage for c in claim.citations if c.document in documents and c.passage not in taken
        )
    )
