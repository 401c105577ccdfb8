"""The live side of a run: what its nodes share during one invocation of the graph."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from langgraph.config import get_stream_writer
from langgraph.store.base import BaseStore

from ..checking.checker import Checker
from ..errors import UsageError
from ..evidence import Evidence
from ..executors.registry import Registry
from ..library import Library, Scope
from ..models.gateway import Gateway
from ..plans import ExecutionRecord, Plan
from ..reasoning.model import ModelReasoner
from ..reasoning.protocol import Brief, Reasoner
from ..reasoning.quotes import QuoteReasoner
from ..settings import Settings
from ..sources.skills import Skill, load_skills
from ..sources.tools import Toolbox
from ..state import PlanExecuteState, RunHeader
from .lanes import Lanes
from .ledger import RunLedger, ThreadLedger

_T = TypeVar("_T")


def emit(kind: str, /, **data: Any) -> None:
    """Send an event to the graph's `custom` stream."""
    get_stream_writer()({"type": kind, "data": data})


def think(node: str, message: str, /, **data: Any) -> None:
    emit("thinking_step", node=node, message=message, **data)


@dataclass
class Run:
    header: RunHeader
    settings: Settings
    store: BaseStore
    library: Library
    executors: Registry
    closing: AsyncExitStack
    started: float  # when this invocation began, on the monotonic clock
    earlier_seconds: float  # what earlier invocations took
    gateway: Gateway | None = None
    _shared: dict[str, asyncio.Future[Any]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.thread = ThreadLedger(self.store, self.header["thread_id"])
        self.ledger = RunLedger(self.thread, self.header["id"], self.header["version"])

    async def connect(self, earlier: "Run | None") -> None:
        """`earlier` is the same run before a node changed its header, such as its scope."""
        if earlier and earlier.settings == self.settings:
            self.gateway = earlier.gateway
        elif self.settings.uses_model:
            gateway = Gateway(self.settings, self.ledger.calls, lambda text: emit("warning", message=text))
            self.gateway = await self.closing.enter_async_context(gateway)

    @property
    def scope(self) -> Scope:
        return self.header["scope"]

    @property
    def seconds(self) -> float:
        return self.earlier_seconds + time.monotonic() - self.started

    @cached_property
    def lanes(self) -> Lanes:
        self.closing.callback((lanes := Lanes()).cancel)
        return lanes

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
        return await self.shared("skills", lambda: asyncio.to_thread(load_skills, self.settings.skills_dir))

    async def skill(self, state: PlanExecuteState) -> Skill | None:
        name = self.settings.skill or state["task_plan"].get("skill")
        skills = await self.skills()
        if name and name not in skills:
            known = ", ".join(skills) or "none"
            raise UsageError(f"There is no skill '{name}' in {self.settings.skills_dir}. It has: {known}.")
        return skills[name] if name else None

    async def brief(self, state: PlanExecuteState) -> Brief:
        skill = await self.skill(state)
        return Brief(
            query=state["refined_query"] or state["asked"],
            asked=state["asked"],
            language=state["language"],
            report_type=state["length"],
            assumptions=state["assumed"],
            answers=[(question, answer) for question, answer in state["answers"]],
            preferences=state["preferences"],
            skill=skill.name if skill else None,
            instructions=skill.instructions if skill else "",
        )

    async def planning_brief(self, state: PlanExecuteState) -> Brief:
        """The brief, with all that a plan may use."""
        brief = await self.brief(state)
        given = state["request"]["outline"] or {}
        brief.sections = [section["question"] for section in given.get("sections", [])]
        brief.skills = {name: skill.description for name, skill in (await self.skills()).items()}
        brief.tools = (await self.toolbox()).descriptions if self.gateway else {}
        brief.task_types = self.executors.offered(
            model=self.gateway is not None, web=self.header["web"], vectors=state["embedded"]
        )
        return brief

    async def records(self, state: PlanExecuteState) -> list[ExecutionRecord]:
        """One record for each task of the plan, in its order."""
        stored = await self.ledger.records()
        return [
            stored[task.task_id][1]
            if task.task_id in stored
            else ExecutionRecord(task_id=task.task_id, worker_type=task.task_type)
            for task in Plan(**state["task_plan"]).tasks
        ]

    async def carried(self) -> list[Evidence]:
        """Evidence brought over from the thread's last run, or from this run's last version."""
        paper = await self.ledger.papers.get("carried")
        return [Evidence(**item) for item in paper["evidence"]] if paper else []

    async def carry(self, evidence: list[Evidence]) -> None:
        await self.ledger.papers.put("carried", {"evidence": [e.model_dump(mode="json") for e in evidence]})

    async def evidence(self) -> dict[str, Evidence]:
        """All that the run has gathered, by key."""
        found = await self.carried()
        for _, record in (await self.ledger.records()).values():
            found += record.evidence
        return {item.key: item for item in [*(item.lead for item in found if item.lead), *found]}
