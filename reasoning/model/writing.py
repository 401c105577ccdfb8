"""Write each section from its evidence and the brief that all writers share, and check them together."""

import asyncio
import re
from collections.abc import Mapping, Sequence

from ...checking.checker import Checker
from ...checking.drafts import read_draft
from ...checking.repair import KeyedDraft, check_drafts, check_exactly
from ...checking.versions import superseded
from ...evidence import Claim, Evidence
from ...models.gateway import Gateway
from ...models.tokens import count_tokens
from ...report.structure import Draft, SectionPlan, Written
from ...retrieval import ANSWER
from ...settings import Settings
from ..protocol import Brief
from .editor import ModelEditor
from .effort import is_chosen
from .lengths import count_words, reply_tokens, statements_in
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
        passes = [range(start, min(start + size, len(items))) for start in range(0, len(items), size)]
        draft, gaps = Draft(text="", passages=[item.key for item in items]), list[str]()
        for done, batch in enumerate(passes):
            words = (section.words - count_words(_prose(draft))) // (len(passes) - done)
            gaps = await self._pass(brief, section, items, batch, texts, words, draft)
        keyed = _keyed(section, draft, evidence)
        written, waits = await asyncio.to_thread(check_exactly, keyed, self._checker)
        _complete_table(written.claims, section, keyed)
        written.gaps = (
            gaps if len(passes) == 1 else []
        )  # one pass's sources may answer what another's left open
        written.draft = draft if waits or written.gaps or not draft.text else None
        return written

    async def check(
        self, brief: Brief, sections: Mapping[str, Written], evidence: Mapping[str, Evidence]
    ) -> list[Written]:
        plans = {section.section_id: section for section in brief.outline.sections}
        drafts = [_keyed(plans[name], each.draft, evidence) for name, each in sections.items() if each.draft]
        checked = await check_drafts(drafts, self._checker, ModelEditor(self._gateway, brief.outline.terms))
        for draft, written in zip(drafts, checked, strict=True):
            _complete_table(written.claims, plans[draft.section_id], draft)
            written.gaps = sections[draft.section_id].gaps if written.claims else []
        return checked

    async def _pass(
        self,
        brief: Brief,
        section: SectionPlan,
        items: Sequence[Evidence],
        places: range,
        texts: Mapping[str, str],
        words: int,
        draft: Draft,
    ) -> list[str]:
        """Add to the draft from the items at these places. Returns what they leave open."""
        batch = [items[place] for place in places]
        words, carry = max(words, 15), self._settings.section_max_context_chars
        question = section.question or brief.query
        changes: dict[str, Field] = {
            "so_far": _prose(draft)[-carry:] if carry else "",
            "draft": "" if draft.text else section.draft,
            "change": section.instruction,
        }
        fields: dict[str, Field] = {
            **shared_brief(brief),
            "request": brief.query if section.title else "",
            "outline": [_outline_line(s) for s in brief.outline.sections if section.title],
            "section": section.title,
            "question": question,
            "columns": [column.query for column in section.columns],
            "rows": section.rows,
            "assumptions": brief.assumptions,
            "language": brief.language,
            "words": words,
            "statements": max(statements_in(words), len(section.rows) + 1) if section.title else 0,
        }
        sources = source_blocks(batch, texts, await asyncio.to_thread(superseded, batch), places.start + 1)
        wanted = {
            "section": section.title,
            "compare": section.rows,
            "gaps": section.title or all(item.query and item.score < ANSWER for item in batch[:1]),
            "continue": any(changes.values()),
        }
        also = [name for name, applies in wanted.items() if applies]
        request = with_reminder(prompt("write", fields | changes, sources, also), question)
        room = reply_tokens(words) + _TOKENS_A_CELL * len(section.rows) * len(section.columns)
        reply = await self._gateway.text("writer", request, max_tokens=room, final=True)
        text = _MISSING.sub("", reply).strip()
        if _NOTHING.fullmatch(text):
            # "Nothing" holds only for the sources that the model saw.
            require_room(request)
            if request.left_out:
                await self._pass(brief, section, items, places[-request.left_out :], texts, words, draft)
        else:
            draft.text = f"{draft.text}\n\n{text}".strip()
        known = known_text(batch, brief.query, question)
        gaps = (safe_label(line, known, "") for line in _MISSING.findall(reply) if not request.left_out)
        return [gap for gap in gaps if gap][:_GAPS_A_SECTION]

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


def _outline_line(section: SectionPlan) -> str:
    """With its table's rows, so that no other writer spends words on them."""
    table = f" (a table of: {'; '.join(section.rows)})" if section.rows else ""
    return f"{section.title}: {section.question}{table}"


def _prose(draft: Draft) -> str:
    return " ".join(sentence.text for sentence in read_draft(draft.text))


def _keyed(section: SectionPlan, draft: Draft, evidence: Mapping[str, Evidence]) -> KeyedDraft:
    keyed = {f"E{n}": evidence[key] for n, key in enumerate(draft.passages, 1) if key in evidence}
    return KeyedDraft(section.section_id, draft.text, keyed, section.title)


def _complete_table(claims: list[Claim], section: SectionPlan, draft: KeyedDraft) -> None:
    """Give a comparison its planned headings, and each cell its own citations."""
    keyed, lines = draft.keyed, draft.text.splitlines()
    rows = [line.strip().strip("|").split("|") for line in lines if line.lstrip().startswith("|")]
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
