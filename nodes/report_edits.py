"""Apply a follow-up's edits to a report's outline. Whatever they do not name stays word for word."""

from collections.abc import Sequence
from statistics import median

from ..errors import UsageError
from ..events import emit
from ..plans import Plan, Task
from ..reasoning.model.lengths import count_words
from ..reasoning.protocol import Edit
from ..refresh.sections import WritingPlan, plain_text
from ..report.structure import ABSTRACT, Outline, SectionPlan, Written
from ..schemas import plain
from ..state import PlanExecuteState
from .execute import execute
from .fan_out import brief_of, current_plan, due_tasks
from .outline import outlined
from .plan_edits import planned
from .run import Run

_FEWEST_WORDS = 15
_FEWEST_ADDED_WORDS = 150


class ReportEditor:
    """`numbered` has the id of each section as the user saw them. `state` gains what is researched."""

    def __init__(self, writing: WritingPlan, numbered: list[str], state: PlanExecuteState, run: Run) -> None:
        self._writing, self._numbered, self._state, self._run = writing, numbered, state, run
        self._sections, self._kept = writing.outline.sections, writing.kept
        self._summary = self._kept.pop(ABSTRACT, Written())
        self._texts = {name: plain_text(written.claims) for name, written in self._kept.items()}
        self._keeps_summary = bool(self._summary.claims)

    async def apply(self, edits: Sequence[Edit]) -> None:
        for edit in edits:
            last = len(self._numbered)
            if wrong := [n for n in (*edit.sections, *filter(None, [edit.before])) if not 0 < n <= last]:
                raise UsageError(f"There is no section {wrong[0]}: the last report ends with section {last}.")
        for edit in edits:
            whole = not (edit.sections or edit.summary)
            names = self._numbered if whole else [self._numbered[number - 1] for number in edit.sections]
            chosen = [section for section in self._sections if section.section_id in names]
            if edit.action == "add":
                await self._add(edit)
            elif edit.action == "move":
                self._place(chosen, edit.before)
            elif edit.action == "drop" or not edit.scale:
                self._drop(chosen, edit.summary)
            else:
                await self._rewrite(chosen, edit, whole or edit.summary)
        if not self._sections:
            raise UsageError("That would leave the report with no sections.")
        if self._keeps_summary:
            self._kept[ABSTRACT] = self._summary

    def _place(self, sections: list[SectionPlan], before: int) -> None:
        rest = [section for section in self._sections if section not in sections]
        following = self._numbered[before - 1 :] if before else []
        at = next((n for n, section in enumerate(rest) if section.section_id in following), len(rest))
        self._sections[:] = [*rest[:at], *sections, *rest[at:]]

    def _drop(self, sections: list[SectionPlan], summary: bool) -> None:
        for section in sections:
            self._sections.remove(section)
            self._kept.pop(section.section_id, None)
        self._redo_summary(0 if summary else 1, "")

    async def _rewrite(self, sections: list[SectionPlan], edit: Edit, summary: bool) -> None:
        sections = [section for section in sections if section.evidence]  # a computed table has none
        for section in sections:
            self._kept.pop(section.section_id, None)
            section.draft, section.instruction = self._texts.get(section.section_id, ""), edit.instruction
            section.words = max(_FEWEST_WORDS, round(count_words(section.draft) * edit.scale))
        if edit.scale > 1:  # length comes from more evidence
            known = await self._run.evidence(self._state) | {item.key: item for item in self._writing.carried}
            self._writing.carried += await self._run.reasoner.search_again(sections, known)
        if summary:
            self._redo_summary(edit.scale, edit.instruction)
        elif sections:
            self._redo_summary(1, "")

    def _redo_summary(self, scale: float, instruction: str) -> None:
        """It follows the sections, from its old text and at its old length, unless an edit names it."""
        outline, draft = self._writing.outline, plain_text(self._summary.claims)
        named = scale != 1 or instruction
        if (draft and self._keeps_summary) or named:
            words = max(_FEWEST_WORDS, round(count_words(draft) * scale)) if scale else 0
            summary = SectionPlan(
                section_id=ABSTRACT, title="", words=words, draft=draft, instruction=instruction
            )
            outline.summary = summary if draft or not scale else None
        self._keeps_summary = False

    async def _add(self, edit: Edit) -> None:
        """The section gets a task in the plan, so that a refresh keeps it up to date."""
        state, run, plan = self._state, self._run, current_plan(self._state)
        taken = {task.task_id for task in plan.tasks}
        name = next(name for n in range(1, len(taken) + 2) if (name := f"added-{n}") not in taken)
        task = Task(task_id=name, task_type="hybrid_search", description=edit.instruction)
        plan.tasks.append(task)
        plan.acceptance_criteria.completion_conditions.append(task.description)
        state.update(planned(plan))  # type: ignore[typeddict-item]
        emit("task_created", **plain(task), status="not_started")
        [sent] = [sent for sent in due_tasks(state) if sent["task"]["task_id"] == name]
        state["records"] = state["records"] | (await execute({**sent, "carried": []}, run))["records"]

        words = max(_FEWEST_ADDED_WORDS, round(median([0, *map(count_words, self._texts.values())])))
        section = SectionPlan(
            section_id=name, title=edit.title or edit.instruction, question=edit.instruction, words=words
        )
        brief, own = await run.brief(brief_of(state)), Plan(tasks=[task])
        brief.query, brief.report_type, brief.skill = edit.instruction, "long_document", None
        own.acceptance_criteria.completion_conditions = [task.description]
        record = await run.artifacts.load_record(state["records"][name])
        found, cap = await outlined(brief, own, [record], Outline(sections=[section]), state, run)
        state["out_of_budget"] = cap or state["out_of_budget"]
        self._writing.gaps += found.gaps
        self._writing.carried += found.carried
        if found.outline.sections:
            self._writing.outline.absent += found.outline.absent
            self._place(found.outline.sections, edit.before)
            self._redo_summary(1, "")
            if state["length"] == "short_answer":  # it now has headings
                state["length"], self._writing.outline.title = "long_document", state["refined_query"]
