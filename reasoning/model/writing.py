"""Write a section in passes, or the abstract, and check every sentence."""

import asyncio
import re
from collections.abc import Mapping, Sequence

from ...checking.checker import Checker
from ...checking.conflicts import superseded
from ...checking.repair import check_draft
from ...checking.tables import row_text
from ...evidence import Claim, Evidence
from ...language.terms import HAN
from ...models.gateway import Gateway
from ...models.tokens import count_tokens
from ...plans import ReportType
from ...report.structure import ABSTRACT, SectionPlan, Written
from ...settings import Settings
from ..protocol import Brief
from .editor import ModelEditor
from .prompting import Field, as_text, prompt, require_room, source_blocks, with_reminder
from .selecting import select

_SHORT_ANSWER_WORDS = 120
_SECTION_WORDS = 220
_TOKENS_A_WORD = 2.2  # with its citation keys, and room to run over
_LONG_ENOUGH = 0.85
_REDUCTIONS = 2
_FINDINGS_A_SECTION = 3
_NOTHING = re.compile(r"\W*NONE\W*")


def target_words(settings: Settings, report_type: ReportType, sections: int) -> int:
    return settings.words or (
        _SECTION_WORDS * sections if report_type == "long_document" else _SHORT_ANSWER_WORDS
    )


def count_words(text: str) -> int:
    return len(re.findall(rf"[{HAN}]|[^\s{HAN}]*[^\W{HAN}][^\s{HAN}]*", text))


class Writer:
    def __init__(self, gateway: Gateway, checker: Checker, settings: Settings) -> None:
        self._gateway, self._checker, self._settings = gateway, checker, settings
        self._editor = ModelEditor(gateway)

    async def section(self, brief: Brief, section: SectionPlan, evidence: Mapping[str, Evidence]) -> Written:
        items, texts = await self._condensed(section.question, list(evidence.values()))
        size = self._settings.section_max_evidence
        passes = [items[start : start + size] for start in range(0, len(items), size)]
        written = Written()
        for done, batch in enumerate(passes):
            words = (section.words - _length(written)) // (len(passes) - done)
            await self._pass(brief, section, batch, texts, words, written)
            if written.out_of_budget and written.claims:
                return written
        # Models write less than they are asked to. A length that the user set gets one more pass.
        short_by = section.words - _length(written)
        if self._settings.words and written.claims and short_by > max(50, section.words * (1 - _LONG_ENOUGH)):
            used = {item.key: 0 for item in items}
            for citation in (c for claim in written.claims for c in claim.citations if c.passage in used):
                used[citation.passage] += len(citation.quote)
            fullest = sorted(items, key=lambda item: used[item.key] - len(item.text))[:size]
            if sum(count_words(item.text) for item in items) > section.words and not section.draft:
                await self._pass(brief, section, fullest, texts, short_by, written)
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
        context: dict[str, Field] = {
            "so_far": " ".join(claim.text for claim in written.claims)[-carry:] if carry else "",
            "draft": "" if written.claims else section.draft,
            "change": section.instruction,
            "instructions": brief.instructions,
            "preferences": brief.preferences,
        }
        fields: dict[str, Field] = {
            "question": section.question or brief.query,
            "assumptions": brief.assumptions,
            "language": brief.language,
            "words": words,
        }
        sources = source_blocks(batch, texts, await asyncio.to_thread(superseded, batch))
        also = ["continue"] if section.title or any(context.values()) else []
        request = with_reminder(
            prompt("write", fields | context, sources, also), section.question or brief.query
        )
        limit = round(words * _TOKENS_A_WORD) + 100
        draft = await self._gateway.text("writer", request, max_tokens=limit, final=True)
        if _NOTHING.fullmatch(draft):
            # "Nothing" holds only for the sources that the model saw.
            require_room(request)
            if request.left_out:
                await self._pass(brief, section, batch[-request.left_out :], texts, words, written)
            return
        keyed = {f"E{number}": item for number, item in enumerate(batch, 1)}
        checked = await check_draft(
            section.section_id, draft, keyed, self._checker, self._editor, section.title
        )
        offset, said = max((c.block + 1 for c in written.claims), default=0), {c.text for c in written.claims}
        written.claims += [
            claim.model_copy(update={"block": claim.block + offset})
            for claim in checked.claims
            if claim.text not in said or claim.form == "header"
        ]
        written.findings += checked.findings
        written.out_of_budget = checked.out_of_budget

    async def _condensed(self, question: str, items: list[Evidence]) -> tuple[list[Evidence], dict[str, str]]:
        """Map-reduce: keep each passage's key sentences, until they fit. Citations go to the passages."""
        settings = self._settings
        if not settings.enable_mapreduce or len(items) <= settings.mapreduce_threshold:
            return items, {}
        groups = [[item] for item in items]
        for _ in range(_REDUCTIONS):
            groups = await select("select", question, groups, self._gateway, settings)
            if sum(count_tokens(s.text) for group in groups for s in group) <= settings.max_tokens_per_reduce:
                break
        texts = {
            item.key: " ".join(sentence.text for sentence in sorted(group, key=lambda s: s.start))
            for item, group in zip(items, groups, strict=True)
            if group
        }
        return [item for item in items if item.key in texts], texts

    async def abstract(
        self, brief: Brief, claims: Sequence[Claim], evidence: Mapping[str, Evidence]
    ) -> Written:
        leading: dict[str, list[Claim]] = {}
        for claim in claims:
            if claim.verdict in ("quoted", "supported") and claim.form != "header" and not claim.superseded:
                leading.setdefault(claim.section_id, []).append(claim)
        if len(leading) < 2:  # a single section leads with the answer itself
            return Written()
        keys: dict[str, str] = {}
        headers = {(c.section_id, c.block): c.cells for c in claims if c.form == "header"}
        findings = [
            as_text(row_text(headers.get((claim.section_id, claim.block), []), claim.cells) or claim.text)
            + " "
            + "".join(
                f"[{keys.setdefault(p, f'E{len(keys) + 1}')}]"
                for p in dict.fromkeys(c.passage for c in claim.citations)
            )
            for section in leading.values()
            for claim in section[:_FINDINGS_A_SECTION]
        ]
        fields: dict[str, Field] = {"question": brief.query, "language": brief.language}
        draft = await self._gateway.text(
            "writer",
            with_reminder(prompt("abstract", fields, findings), brief.query),
            max_tokens=350,
            final=True,
        )
        keyed = {key: evidence[passage] for passage, key in keys.items()}
        return await check_draft(ABSTRACT, draft, keyed, self._checker, self._editor)


def _length(written: Written) -> int:
    return sum(count_words(claim.text) for claim in written.claims)
