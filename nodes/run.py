"""A run's services, which its nodes share during one call of the graph. Its results are in the state."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from langgraph.store.base import BaseStore

from ..checking.checker import Checker
from ..errors import UsageError
from ..events import emit
from ..evidence import Evidence
from ..executors.registry import Registry
from ..library import Library, Scope
from ..models.gateway import Gateway
from ..plans import ExecutionRecord
from ..reasoning.model import ModelReasoner
from ..reasoning.protocol import Brief, Reasoner
from ..reasoning.quotes import QuoteReasoner
from ..report.structure import Report
from ..schemas import EvidenceRef, ReportData, plain
from ..settings import Settings
from ..sources.skills import Skill, load_skills
from ..sources.tools import Toolbox
from ..state import BriefData, PlanExecuteState, RunHeader
from ..storage.run_store import RunStore
from .branches import RunningSteps
from .fan_out import brief_of, current_plan, evidence_refs, record_of

_T = TypeVar("_T")


@dataclass
class Run:
    header: RunHeader
    settings: Settings
    store: BaseStore
    library: Library
    executors: Registry
    closing: AsyncExitStack
    started: float  # when this call of the graph began, on the monotonic clock
    earlier_seconds: float  # what earlier calls took
    unedited: bool  # nobody can have changed its state
    gateway: Gateway | None = None
    _shared: dict[str, asyncio.Future[Any]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.thread = RunStore(self.store, self.header["thread_id"])
        self.artifacts = self.thread.artifacts
        self.journal = self.thread.journal_of(self.header)

    @property
    def scope(self) -> Scope:
        return self.header["scope"]

    @property
    def seconds(self) -> float:
        return self.earlier_seconds + time.monotonic() - self.started

    @cached_property
    def router_steps(self) -> RunningSteps:
        self.closing.callback((steps := RunningSteps()).cancel)
        return steps

    @cached_property
    def checker(self) -> Checker:
        return Checker(self.library.models)

    @cached_property
    def local(self) -> QuoteReasoner:
        """Judgement that costs no model call."""
        return QuoteReasoner(self.library, self.scope, self.settings)

    @cached_property
    def reasoner(self) -> Reasoner:
        if self.gateway is None:
            return self.local
        return ModelReasoner(self.gateway, self.local, self.checker, self.library, self.scope, self.settings)

    async def shared(self, name: str, make: Callable[[], Awaitable[_T]]) -> _T:
        """Make something once, however many parallel branches ask for it."""
        if name not in self._shared:
            self._shared[name] = future = asyncio.ensure_future(make())
            self.closing.callback(future.cancel)
        made: _T = await asyncio.shield(self._shared[name])
        return made

    async def toolbox(self) -> Toolbox:
        return await self.shared("toolbox", lambda: self.closing.enter_async_context(Toolbox(self.settings)))

    async def skills(self) -> dict[str, Skill]:
        async def load() -> dict[str, Skill]:
            warnings: list[str] = []
            skills = await asyncio.to_thread(load_skills, self.settings.skills_dir, warnings.append)
            for message in warnings:
                emit("warning", message=message)
            return skills

        return await self.shared("skills", load)

    async def skill(self, planned: str | None) -> Skill | None:
        name, skills = self.settings.skill or planned, await self.skills()
        if name and name not in skills:
            known = ", ".join(skills) or "none"
            raise UsageError(f"There is no skill '{name}' in {self.settings.skills_dir}. It has: {known}.")
        return skills[name] if name else None

    async def brief(self, data: BriefData) -> Brief:
        brief = Brief.model_validate(data)
        if skill := await self.skill(data["skill"]):
            brief.skill, brief.instructions = skill.name, skill.instructions
        return brief

    async def planning_brief(self, state: PlanExecuteState) -> Brief:
        """The brief, with all that a plan may use."""
        brief = await self.brief(brief_of(state))
        given = state["request"]["outline"] or {}
        brief.sections = [section["question"] for section in given.get("sections", [])]
        brief.skills = {
            name: skill.description for name, skill in (await self.skills()).items() if skill.for_planner
        }
        brief.tools = (await self.toolbox()).descriptions if self.gateway else {}
        brief.task_types = self.executors.offered(
            model=self.gateway is not None, web=self.header["web"], vectors=state["embedded"]
        )
        return brief

    async def records(self, state: PlanExecuteState) -> list[ExecutionRecord]:
        """One record for each task of the plan, in its order, with the evidence in full."""
        return [
            await self.artifacts.load_record(record)
            if (record := record_of(state, task))
            else ExecutionRecord(task_id=task.task_id, worker_type=task.task_type)
            for task in current_plan(state).tasks
        ]

    async def evidence(self, state: PlanExecuteState) -> dict[str, Evidence]:
        """All that the run may cite, by key."""
        return await self.resolve(evidence_refs(state))

    async def resolve(self, refs: Sequence[EvidenceRef]) -> dict[str, Evidence]:
        found = await self.artifacts.load_evidence(refs)
        return {item.key: item for item in [*(item.lead for item in found if item.lead), *found]}

    async def save_report(self, report: Report) -> ReportData:
        refs = await self.artifacts.save_evidence(list(report.passages.values()))
        data: ReportData = plain(report)
        data["passages"] = dict(zip(report.passages, refs, strict=True))
        data["checked"] = [claim.digest for claim in report.claims]
        return data

    async def load_report(self, data: ReportData) -> Report:
        refs = data.get("passages", {})
        passages = await self.artifacts.load_evidence(list(refs.values()))
        return Report.model_validate({**data, "passages": dict(zip(refs, passages, strict=True))})
