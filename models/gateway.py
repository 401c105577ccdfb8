"""The one way to a chat model: every call is budgeted, rate-limited, retried, read and journalled here."""

import asyncio
import contextlib
import dataclasses
import json
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Literal, Protocol, Self, TypeVar

from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.runnables.config import ensure_config, merge_configs
from pydantic import BaseModel

from ..errors import ModelError, UsageError
from ..evidence import digest
from ..settings import Settings
from .budget import Budget, CallRecord, Spend, Usage, total
from .exchange import ChatRequest, Provider, Reply, compact, size_of
from .failures import Failure
from .fitting import Conversation, Prompt
from .prices import Price, price_of
from .providers import connect
from .rate_limiter import RateLimiter
from .redaction import plain_line, without_secrets
from .replies import UnusableError, read_step, read_structured, read_text
from .retry import ModelCall, NoUsableReplyError, Retries, StopError
from .schemas import Constraints, reply_format
from .tokens import count_tokens

if TYPE_CHECKING:
    from langchain_core.tools import BaseTool

__all__ = ["CallJournal", "Gateway", "NoUsableReplyError", "Prompt", "Role", "Usage"]

Role = Literal["planner", "researcher", "writer", "checker"]
T = TypeVar("T")
Shape = TypeVar("Shape", bound=BaseModel)

JOURNAL_VERSION = 1
COUNT_MARGIN = 1.15  # a provider may count more tokens in a prompt than we do


class CallJournal(Protocol):
    """One run's calls."""

    async def get(self, key: str) -> dict[str, Any] | None: ...

    async def put(self, key: str, value: dict[str, Any]) -> None: ...

    async def values(self) -> list[dict[str, Any]]: ...


@dataclasses.dataclass
class _Caller:
    role: Role
    task_id: str | None
    final: bool
    key: str  # of the call, in the journal


class Gateway:
    """Lives for one invocation of one run, on one event loop, and is shared by its parallel branches.

    `final` marks writing and checking calls, which may spend what is held back from research.
    """

    def __init__(self, settings: Settings, journal: CallJournal, warn: Callable[[str], None]) -> None:
        self._settings, self._journal, self._on_warning = settings, journal, warn
        self._budget = Budget(settings)
        self._limiter = RateLimiter(settings.concurrency, settings.worker_execution_mode == "adaptive")
        self._providers: dict[str, Provider] = {}
        self._prices: dict[str, Price] = {}
        self._calls: list[CallRecord] = []
        self._unanswerable: dict[str, str] = {}  # by key, so that no second caller pays to find out
        self._asking: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._not_before: defaultdict[str, float] = defaultdict(float)  # by place, after a rate limit
        self._warned: set[str] = set()
        self.on_retry: Callable[[str], None] = lambda message: None
        self._stopped = asyncio.Event()
        self._stop_reason = ""

    async def __aenter__(self) -> Self:
        await asyncio.to_thread(self._connect)
        self._calls = sorted((entry["call"] for entry in await self._journal.values()), key=lambda c: c["at"])
        for call in self._calls:
            self._budget.spend(call)
        return self

    async def __aexit__(self, *_: object) -> None:
        for provider in self._providers.values():
            await provider.close()

    def _connect(self) -> None:
        self._providers = connect(self._settings)
        for role, provider in self._providers.items():
            self._prices[role] = price_of(provider, self._settings)
            if self._settings.max_cost is not None and not self._prices[role].known:
                raise UsageError(
                    f"`max_cost` needs the price of '{provider.name}', which is unknown. Set `prices` to "
                    f'{{"{provider.name}": [IN, OUT]}} in USD a million tokens, or use `max_run_tokens`.'
                )

    async def text(
        self, role: Role, prompt: Prompt, *, max_tokens: int, task_id: str | None = None, final: bool = False
    ) -> str:
        """`max_tokens` is for the visible reply. Room for thinking is added to it."""
        call = ModelCall(prompt, lambda reply: read_text(reply, prompt.clean), max_tokens)
        return await self._ask(role, call, task_id, final)

    async def structured(
        self,
        role: Role,
        prompt: Prompt,
        schema: type[Shape],
        *,
        max_tokens: int,
        task_id: str | None = None,
        final: bool = False,
        constraints: Constraints | None = None,
    ) -> Shape:
        """`constraints` narrow the schema that is sent. A reply is not refused for breaking them."""
        call = ModelCall(
            prompt,
            lambda reply: read_structured(reply, schema, prompt.clean),
            max_tokens,
            reply_format(schema),
            constraints=constraints or {},
        )
        return await self._ask(role, call, task_id, final)

    async def converse(
        self,
        role: Role,
        messages: Sequence[BaseMessage],
        tools: Sequence["BaseTool"],
        *,
        max_tokens: int,
        task_id: str | None = None,
    ) -> AIMessage:
        """One step of a tool loop."""
        from langchain_core.utils.function_calling import convert_to_openai_tool

        forms = [convert_to_openai_tool(tool) for tool in tools]
        return await self._ask(
            role, ModelCall(Conversation(messages), read_step, max_tokens, tools=forms), task_id, False
        )

    def usage(self, task_id: str | None = None) -> Usage:
        """Of one task or the whole run, with failed calls and earlier invocations."""
        return total([call for call in self._calls if task_id in (None, call["task_id"])])

    def calls(self) -> list[dict[str, Any]]:
        return [dict(call) for call in self._calls]

    async def estimate(self, role: Role, input_tokens: int, output_tokens: int) -> float | None:
        """In USD, or None if the price is unknown."""
        return self._prices[role].of(input_tokens, output_tokens)

    def context_tokens(self, role: Role) -> int | None:
        """The size of a role's context, as set or as its model's profile has it."""
        return self._settings.context_tokens or self._providers[role].context_tokens

    def check_time(self) -> None:
        """Raise BudgetError if the time for research is over."""
        self._budget.check_time(final=False)

    def warn(self, message: str) -> None:
        """Tell the user, once."""
        if message not in self._warned:
            self._warned.add(message)
            self._on_warning(message)

    async def _ask(self, role: Role, call: ModelCall[T], task_id: str | None, final: bool) -> T:
        # The key holds what was asked and nothing of how, so a resume may change caps, key or model.
        key = digest(role, call.prompt.fit(None), call.schema, call.tools)
        async with self._asking[key]:
            if entry := await self._journal.get(key):
                with contextlib.suppress(UnusableError):  # a later version may read replies more strictly
                    call.prompt.left_out = entry.get("left_out", 0)
                    return call.read(Reply(**entry["reply"]))
            if key in self._unanswerable:
                raise NoUsableReplyError(self._unanswerable[key])
            try:
                return await self._until_answered(_Caller(role, task_id, final, key), call)
            except NoUsableReplyError as error:
                self._unanswerable[key] = str(error)
                raise

    async def _until_answered(self, caller: _Caller, call: ModelCall[T]) -> T:
        provider = self._providers[caller.role]
        retries = Retries(call, provider, self._settings, self.warn)
        while True:
            async with self._limiter.slot() as ticket:
                await self._wait(self._not_before[provider.place] - time.monotonic(), caller.final)
                request = retries.request()
                async with self._budget.reserve(self._most(caller.role, request), caller.final):
                    reply = await self._send(caller, request)
                    if (failure := reply.failure) is None:
                        self._limiter.succeeded()
                        try:
                            answer = retries.read(reply)
                        except UnusableError as error:
                            reason = plain_line(str(error), provider.secrets)
                        else:
                            call.prompt.left_out = retries.left_out
                            await self._record(caller, request, reply, "ok", left_out=retries.left_out)
                            self._notice_cuts(provider, request, reply, retries.left_out)
                            return answer
                        await self._record(
                            caller, request, reply, "cut_off" if reply.cut_off else "unusable", reason
                        )
                        retries.after_unusable(request, reply, reason)
                        continue
                    try:
                        wait = self._after_failure(retries, request, failure, provider.place, ticket)
                    finally:
                        if failure.sent:
                            await self._record(caller, request, reply, failure.kind, failure.message)
            await self._wait(wait, caller.final)

    def _after_failure(
        self, retries: Retries[T], request: ChatRequest, failure: Failure, place: str, ticket: int
    ) -> float:
        """Runs before anything is awaited, so that no other branch sends a call in between."""
        if failure.kind == "timeout":
            self._budget.check_time(final=True)
        try:
            wait = retries.after_failure(request, failure)
        except StopError as error:
            self._stop_reason = self._stop_reason or str(error)
            self._stopped.set()
            raise ModelError(self._stop_reason) from None
        if failure.kind == "rate_limit":
            self._limiter.throttled(ticket)
            self._not_before[place] = max(self._not_before[place], time.monotonic() + (failure.wait or 0))
        if retries.retry_notice:
            self.on_retry(retries.retry_notice + (f", in {wait:.0f} s." if wait >= 1 else "."))
        return wait

    def _most(self, role: Role, request: ChatRequest) -> Spend:
        tokens = int(request.tokens * COUNT_MARGIN)
        return Spend(tokens + request.max_tokens, self._prices[role].most(tokens, request.max_tokens))

    async def _wait(self, seconds: float, final: bool) -> None:
        if seconds > 0 and not self._stopped.is_set():
            self._budget.check_time(final, needed=seconds)
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._stopped.wait(), seconds)
        if self._stopped.is_set():
            raise ModelError(self._stop_reason)

    async def _send(self, caller: _Caller, request: ChatRequest) -> Reply:
        if self._stopped.is_set():
            raise ModelError(self._stop_reason)
        provider = self._providers[caller.role]
        seconds = min(self._settings.request_timeout, self._budget.seconds_left(final=True))
        # The running node's config, through which its callbacks, tracers and streams see the call.
        metadata = {"sourcebook_role": caller.role, "sourcebook_task_id": caller.task_id}
        config = merge_configs(ensure_config(), {"metadata": metadata})
        try:
            async with asyncio.timeout(seconds):
                reply = await provider.send(request, config)
        except TimeoutError:
            return Reply(failure=Failure("timeout", f"no reply in {seconds:.3g} s; see `request_timeout`"))
        except asyncio.CancelledError:
            await self._record(caller, request, Reply(failure=Failure("dropped", "")), "cancelled")
            raise
        failure, reply.failure = reply.failure, None
        if failure and failure.out_of_room:
            return Reply(cut_off=True, output_tokens=request.max_tokens, reasoning_tokens=request.max_tokens)
        # Through JSON, to reach every field. Half a surrogate pair could be neither stored nor printed.
        plain = compact(dataclasses.asdict(reply)).encode(errors="replace").decode()
        reply = Reply(**json.loads(without_secrets(plain, provider.secrets)))
        if failure:
            reply.failure = dataclasses.replace(
                failure, message=plain_line(failure.message, provider.secrets)
            )
        return reply

    async def _record(
        self,
        caller: _Caller,
        request: ChatRequest,
        reply: Reply,
        outcome: str,
        error: str = "",
        left_out: int = 0,
    ) -> None:
        # A refused request is free. One that was lost on the way was probably read, and billed.
        billed = reply.failure is None or reply.failure.kind in ("timeout", "dropped")
        written = reply.content + reply.reasoning + "".join(call["arguments"] for call in reply.tool_calls)
        input_tokens = reply.input_tokens or (request.tokens if billed else 0)
        output_tokens = reply.output_tokens or count_tokens(written)
        price = self._prices[caller.role]
        cost = reply.cost if price.given is None else None
        if cost is None:
            cached = reply.cache_read_tokens, reply.cache_write_tokens
            cost = price.of(input_tokens, output_tokens, *cached) if input_tokens else 0.0
        call: CallRecord = {
            "role": caller.role,
            "model": self._providers[caller.role].name,
            "task_id": caller.task_id,
            "input_tokens": input_tokens,
            "output_tokens": output_tokens,
            "estimated": billed and reply.input_tokens is None,
            "cost_usd": cost,
            "outcome": outcome,
            "error": error or None,
            "at": time.time(),
        }
        self._calls.append(call)
        self._budget.spend(call)
        entry: dict[str, Any] = {"version": JOURNAL_VERSION, "call": call}
        if outcome == "ok":
            entry["reply"] = {
                "content": reply.content,
                "tool_calls": reply.tool_calls,
                "native": reply.native,
            }
            entry["left_out"] = left_out
        key = caller.key if outcome == "ok" else f"{caller.key}-{uuid.uuid4().hex[:8]}"
        storing = asyncio.ensure_future(self._journal.put(key, entry))
        try:
            await asyncio.shield(storing)
        except asyncio.CancelledError:
            await storing  # it is paid for
            raise

    def _notice_cuts(self, provider: Provider, request: ChatRequest, reply: Reply, left_out: int) -> None:
        if left_out:
            self.warn(
                f"Some evidence was left out to fit the context of '{provider.name}'. "
                "If its context is larger, set `context_tokens`."
            )
        # The lower of two estimates, so that a thrifty tokenizer is not taken for a cut.
        characters = sum(len(str(message.get("content") or "")) for message in request.messages)
        least = 0.75 * min(size_of(request.messages), characters / 4)
        if reply.input_tokens and least > 500 and reply.input_tokens < least:
            self.warn(
                f"The model '{provider.name}' counted far fewer tokens than it was sent, so its server has "
                "probably cut the prompt. Give it a larger context, or set `context_tokens` to its size."
            )
