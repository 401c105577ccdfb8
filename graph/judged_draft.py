"""Lends the chat model to a check of a draft, which runs outside any thread."""

import asyncio
import warnings
from collections.abc import Callable, Sequence

from langgraph.store.memory import InMemoryStore

from ..checking.judging import Case, Judgement
from ..checking.statements import Statement
from ..checking.verify import Judge
from ..errors import BudgetError
from ..evidence import Claim
from ..models.gateway import Gateway
from ..reasoning.model.editor import ModelEditor
from ..settings import Settings
from ..storage.run_store import RunStore


async def with_judge(verify: Callable[[Judge], list[Claim]], settings: Settings) -> list[Claim]:
    loop, calls = asyncio.get_running_loop(), RunStore(InMemoryStore(), "verify").journal("draft", 1).calls
    async with Gateway(settings, calls, warnings.warn) as gateway:
        editor = ModelEditor(gateway, corrects=False)

        def judge(cases: Sequence[Case], statements: Sequence[Statement]) -> Sequence[Judgement | None]:
            try:
                return asyncio.run_coroutine_threadsafe(editor.judge(cases, statements), loop).result()
            except BudgetError as error:  # what was paid for is kept
                gateway.warn(f"{error} The remaining sentences were checked without the chat model.")
                return [None] * len(cases)

        return await asyncio.to_thread(verify, judge)
