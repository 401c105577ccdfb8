"""The `Reasoner` of model mode. It calls the model only where local judgement cannot decide."""

import asyncio
from collections.abc import Mapping, Sequence

from ...checking.checker import Checker
from ...checking.versions import superseded
from ...evidence import Claim, Evidence
from ...library import Library, Scope
from ...models.gateway import Gateway, NoUsableReplyError, Prompt
from ...models.schemas import Constraints
from ...plans import AcceptanceCriteria, Clarification, ExecutionRecord, Plan, Reflection, Task
from ...report.markdown import escape
from ...report.structure import Outline, SectionPlan, Written
from ...retrieval import UNSURE
from ...settings import Settings
from ..protocol import Brief, Reading, Reasoner, Revision, Turn
from .catalogue import Catalogue, catalogue_of
from .effort import effort_of
from .finishing import Finisher
from .gathering import Gatherer, candidates, fitting, main_documents, preview
from .outlining import long_outline, short_outline
from .prompting import Field, current_task, numbered, optional, prompt, source_blocks
from .replies import Coverage, FollowUp, MoreTasks, PlannedEdit, Queries, Understanding
from .selecting import select
from .writing import Writer

_TITLES = 15
_TITLE_CHARS = 80
_PASSAGES_READ = 4


class ModelReasoner:
    def __init__(
        self,
        gateway: Gateway,
        local: Reasoner,
        checker: Checker,
        library: Library,
        scope: Scope,
        settings: Settings,
    ) -> None:
        self._gateway, self._local, self._settings = gateway, local, settings
        self._library, self._scope = library, scope
        self._writer = Writer(gateway, checker, settings)
        self._finisher = Finisher(gateway, checker, settings)
        self._gatherer = Gatherer(gateway, library, scope, settings)
        self._catalogues: dict[str, Catalogue] = {}
        self._outlined: dict[str, Evidence] = {}  # what the outliner was given, some of which no task found

    async def read(self, message: str, history: Sequence[Turn]) -> Reading:
        alone = await self._local.read(message, [])
        if not history or alone.route == "chat":
            return alone
        fields: dict[str, Field] = {
            "earlier": [
                f"Q: {turn.question}" + (f"\nA: {turn.answer}" if turn.answer else "") for turn in history
            ],
            "last_sections": numbered(history[-1].sections) if any(history[-1].sections) else [],
            "message": message,
        }
        reply = await self._gateway.structured(
            "planner", prompt("follow_up", fields), FollowUp, max_tokens=500
        )
        if reply.kind == "chat":
            return Reading(route="chat", query=message)
        if reply.kind == "revise":
            revision = Revision(edits=[each.edit(message) for each in reply.edits or [PlannedEdit()]])
            return Reading(route="research", query=history[-1].question, revision=revision)
        if reply.kind == "new" or not reply.question.strip():
            return alone
        route = (await self._local.read(reply.question, [])).route
        return Reading(route="quick" if route == "chat" else route, query=reply.question, follows_up=True)

    async def chat(self, message: str, history: Sequence[Turn], language: str) -> str:
        request = prompt("chat", {"message": message, "language": language})
        return escape(await self._gateway.text("planner", request, max_tokens=150, final=True))

    async def clarify(self, brief: Brief) -> Clarification:
        if not brief.answers and (known := await self._local.clarify(brief)).choices:
            return known
        try:
            reply = await self._understand(brief, [])
        except NoUsableReplyError:
            return Clarification()  # `plan` gets the same error with no new call, and the user is told then
        return Clarification(
            needs_clarification=bool(reply.questions),
            questions=reply.questions,
            ambiguity_types=list(dict.fromkeys(reply.ambiguity)) if reply.questions else [],
            assumptions=reply.assumptions,
        )

    async def refine(self, brief: Brief) -> str:
        if (await self._local.clarify(brief.model_copy(update={"answers": []}))).choices:
            return await self._local.refine(brief)  # it knows which choice a "2" stands for
        replies = "; ".join(reply for _, reply in brief.answers if reply)
        return f"{brief.query} ({replies})" if replies else brief.query

    async def plan(self, brief: Brief, faults: Sequence[str]) -> Plan:
        reply, catalogue = await self._understand(brief, faults), await self._catalogue(brief)
        return Plan(
            tasks=[planned.task(catalogue) for planned in reply.tasks],
            problem_statement=reply.problem,
            assumptions=reply.assumptions,
            acceptance_criteria=AcceptanceCriteria(completion_conditions=reply.parts),
            skill=reply.skill if reply.skill in brief.skills else None,
        )

    async def _understand(self, brief: Brief, faults: Sequence[str]) -> Understanding:
        """`clarify` and `plan` send the same prompt, so the second is answered from the first's reply."""
        most, domain = self._settings.planner_max_tasks, self._settings.default_domain
        fields: dict[str, Field] = {
            "question": await self.refine(brief.model_copy(update={"query": brief.asked})),
            "answers": [f"{question} {reply}" for question, reply in brief.answers],
            "assumptions": brief.assumptions,
            "preferences": brief.preferences,
            "domain": "" if domain == "general" else domain,
            "language": brief.language,
            "documents": (await self._catalogue(brief)).lines,
            "task_types": brief.task_types,
            "tools": brief.tools if "tool" in brief.task_types else {},
            "skills": {} if brief.skill else brief.skills,
            "instructions": brief.instructions,
            "sections_to_cover": brief.sections,
            "most_tasks": most,
            "last_plan": [
                f"{t.task_id} ({t.task_type}, after {t.depends_on}): {t.query}" for t in brief.sent_back
            ],
            "faults": faults,
            "attempt": brief.attempt if faults else 0,  # or the same faults would get the stored reply
        }
        return await self._gateway.structured(
            "planner",
            prompt("plan", fields, also=["data"]),
            Understanding,
            max_tokens=300 + 150 * most,
            constraints={
                **_task_constraints(brief),
                "tasks": {"minItems": 1, "maxItems": most},
                "questions": {"maxItems": 2},
            },
        )

    async def _catalogue(self, brief: Brief) -> Catalogue:
        question = brief.asked or brief.query
        if question not in self._catalogues:
            tokens = min(
                effort_of(self._settings, self._gateway, role).catalogue for role in ("planner", "writer")
            )
            self._catalogues[question] = await asyncio.to_thread(
                catalogue_of, question, self._library, self._scope, tokens
            )
        return self._catalogues[question]

    async def _titles(self, question: str) -> list[str]:
        """The titles nearest to the question: they show the library's language and words."""

        def nearest() -> list[str]:
            titles = [p.title for p in self._library.search(question, 3 * _TITLES, "words", self._scope)]
            if len(set(titles)) < 3:
                titles += [info.title for info in self._library.documents(self._scope)[:_TITLES]]
            return list(dict.fromkeys(title[:_TITLE_CHARS] for title in titles))[:_TITLES]

        return await asyncio.to_thread(nearest)

    async def judge(self, query: str, evidence: Sequence[Evidence]) -> Reflection:
        return await self._local.judge(query, evidence)

    async def rephrase(self, query: str, tried: Sequence[str], evidence: Sequence[Evidence]) -> str | None:
        """Passages that are worth reading are read first: whoever reads them can say what is missing."""
        ranked = evidence and all(item.kind == "document" and item.query for item in evidence)
        if ranked and (await self.judge(query, evidence)).confidence >= UNSURE:
            return None
        return next((wording for wording in await self._wordings(query) if wording not in tried), None)

    async def _wordings(self, query: str) -> list[str]:
        """One call gives them for every retry."""
        fields: dict[str, Field] = {"question": query, "documents": await self._titles(query)}
        return await self._queries(prompt("rephrase", fields))

    async def still_missing(self, query: str, evidence: Sequence[Evidence]) -> list[str]:
        return await self._queries(
            prompt("missing", {"question": query}, source_blocks(evidence[:_PASSAGES_READ]))
        )

    async def branches(self, query: str) -> list[str]:
        return await self._queries(
            prompt("branches", {"question": query, "documents": await self._titles(query)})
        )

    async def _queries(self, request: Prompt) -> list[str]:
        reply = await self._gateway.structured(
            "researcher",
            request,
            Queries,
            max_tokens=150,
            task_id=current_task.get(),
            constraints={"queries": {"maxItems": 3}},
        )
        return [query for query in reply.queries if query.strip()]

    async def key_points(self, query: str, groups: Sequence[Sequence[Evidence]]) -> list[list[Evidence]]:
        return await select("select", query, groups, self._gateway, self._settings)

    async def unanswered(
        self, brief: Brief, parts: Sequence[str], records: Sequence[ExecutionRecord], readings: int
    ) -> dict[str, str] | None:
        effort = effort_of(self._settings, self._gateway, "planner")
        found = candidates(records)
        # A table of every document answers in rows that are not among the evidence.
        if readings >= effort.readings or not found or any(record.documents for record in records):
            return None
        found = fitting(await asyncio.to_thread(self._gatherer.with_notices, found), effort.outline)
        catalogue = await self._catalogue(brief)
        fields: dict[str, Field] = {
            "question": brief.query,
            "parts": numbered(parts),
            "documents": catalogue.lines,
        }
        request = prompt(
            "coverage", fields, source_blocks(found, old=await asyncio.to_thread(superseded, found))
        )
        call = self._gateway.structured("planner", request, Coverage, max_tokens=60 + 90 * len(parts))
        if not (reply := await optional(call, "Reading the evidence for gaps", self._gateway)):
            return None
        return {
            parts[each.part - 1]: each.missing for each in reply.unanswered if 0 < each.part <= len(parts)
        }

    async def tasks_for(self, brief: Brief, uncovered: Sequence[str], plan: Plan) -> list[Task]:
        catalogue = await self._catalogue(brief)
        fields: dict[str, Field] = {
            "uncovered": uncovered,
            "tried": [task.query for task in plan.tasks],
            "documents": catalogue.lines,
            "task_types": brief.task_types,
        }
        reply = await self._gateway.structured(
            "planner",
            prompt("extend", fields, also=["data"]),
            MoreTasks,
            max_tokens=60 + 130 * len(uncovered),
            constraints={**_task_constraints(brief), "tasks": {"maxItems": len(uncovered)}},
        )
        return [planned.task(catalogue) for planned in reply.tasks]

    async def outline(
        self, brief: Brief, plan: Plan, records: Sequence[ExecutionRecord], given: Outline | None
    ) -> tuple[Outline, list[str]]:
        effort, found = effort_of(self._settings, self._gateway), candidates(records)
        if given or brief.report_type == "long_document":
            main = main_documents(found) if effort.found_again else []
            found = await asyncio.to_thread(self._gatherer.with_notices, found, main)
            if effort.scorings:
                found += await asyncio.to_thread(self._gatherer.whole_library, effort.outline)
            self._outlined = {item.key: item for item in found}
            found = fitting(
                (preview(item, effort.preview) for item in self._outlined.values()), effort.outline
            )
            old, catalogue = await asyncio.to_thread(superseded, found), await self._catalogue(brief)
            catalogue = await asyncio.to_thread(
                catalogue.with_contents, main, self._library, effort.catalogue // 3
            )
            return await long_outline(
                brief, plan, records, given, found, old, catalogue, self._gateway, self._settings
            )
        parts = plan.acceptance_criteria.completion_conditions
        drawn = short_outline(brief, found, self._settings)
        if not drawn.sections:
            return drawn, list(parts)
        return drawn, (await self._local.outline(brief, plan, records, None))[1] if len(parts) > 1 else []

    async def search_again(
        self, sections: Sequence[SectionPlan], known: Mapping[str, Evidence]
    ) -> list[Evidence]:
        chosen = await self._gatherer.for_sections(sections, {**self._outlined, **known})
        return [item for item in chosen if item.key not in known]

    async def search_gaps(self, section: SectionPlan, written: Written) -> list[Evidence]:
        if section.title and not effort_of(self._settings, self._gateway).found_again:
            return []
        queries = written.gaps
        if not (queries or written.claims or written.findings):  # no source bore on its question
            queries = await self._wordings(section.question)
        return await asyncio.to_thread(self._gatherer.for_gaps, section, queries)

    async def check(
        self, brief: Brief, sections: Mapping[str, Written], evidence: Mapping[str, Evidence]
    ) -> list[Written]:
        return await self._writer.check(brief, sections, evidence)

    async def write(self, brief: Brief, section: SectionPlan, evidence: Mapping[str, Evidence]) -> Written:
        return await self._writer.section(brief, section, evidence)

    async def abstract(
        self, brief: Brief, claims: Sequence[Claim], evidence: Mapping[str, Evidence]
    ) -> Written:
        return await self._finisher.summary(brief, claims, evidence)


def _task_constraints(brief: Brief) -> Constraints:
    return {"task_type": {"enum": list(brief.task_types)}} if brief.task_types else {}
