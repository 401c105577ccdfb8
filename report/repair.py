"""Turn a model's draft into claims, each checked against its sources."""

import asyncio
import re
from collections.abc import Mapping, Sequence
from typing import Protocol

from ..evidence import Claim, Evidence
from ..language.sentences import sentences
from .checker import Checker
from .structure import Finding, Written


class Editor(Protocol):
    async def judge(self, cases: Sequence[tuple[str, str]]) -> list[bool]: ...

    async def rewrite(self, cases: Sequence[tuple[str, str, str]]) -> list[str]: ...


async def check_draft(
    section_id: str,
    draft: str,
    keyed: Mapping[str, Evidence],
    checker: Checker,
    editor: Editor,
    title: str = "",
) -> Written:
    written = Written()
    for block, line in enumerate(line for line in draft.splitlines() if not line.startswith("#")):
        for text in sentences(re.sub(r"\s*\[(?:E\d+[, ]*)+\]", "", line).removeprefix("- ")):
            verdict = await asyncio.to_thread(checker.examine, text, list(keyed.values()))
            citations = verdict.citations
            if verdict.supported:
                claim = Claim(text=text, section_id=section_id, verdict="supported", block=block)
                inferred = {item.key for item in keyed.values() if item.kind == "inference"}
                if any(citation.passage in inferred for citation in citations):
                    claim.verdict, citations = "inference", []
                written.claims.append(claim.model_copy(update={"citations": citations}))
            else:
                finding = Finding(
                    kind="fact_error",
                    severity="high",
                    section_id=section_id,
                    sentence=text,
                    detail=verdict.reason,
                    repair="removed",
                )
                written.findings.append(finding)
    return written
