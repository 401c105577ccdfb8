"""The `tool` task: think, act and observe in a bounded loop, then verify the answer against the results."""

import asyncio
import json
import re
from importlib import import_module

from langchain_core.messages import AnyMessage, HumanMessage, SystemMessage

from ..errors import BudgetError, SourcebookError, UsageError
from ..evidence import Evidence
from ..plans import Task
from ..reasoning.model.prompting import prompt, source_blocks
from .context import TaskContext
from .tool_calls import ToolCalls

_FINDINGS_READ = 8
_NUMBER = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")


async def use_tools(task: Task, context: TaskContext) -> list[Evidence]:
    """The tools' results are the evidence. The model's own words are not."""
    if context.gateway is None:
        raise UsageError("A 'tool' task needs a chat model: set `model`.")
    await asyncio.to_thread(import_module, ".tool_agent", __package__)  # slow, and few runs need it
    from .tool_agent import ToolAgent

    findings = context.findings[:_FINDINGS_READ]
    hints = json.dumps(task.parameters, ensure_ascii=False) if task.parameters else ""
    request = prompt("tool", {"task": task.description, "parameters": hints}, source_blocks(findings))
    asked = "\n\n".join([request.user, *request.evidence])
    messages: list[AnyMessage] = [SystemMessage(request.system), HumanMessage(asked)]
    calls = ToolCalls(context)
    agent = ToolAgent(context, context.gateway, calls)
    try:
        messages = await agent.run(messages)
        if not agent.stopped and (doubt := _doubt(messages[-1].text, asked, calls)):
            context.log("verify", {"answer": str(messages[-1].text)}, doubt)
            await agent.run([*messages, HumanMessage(doubt)])
    except BudgetError:
        context.record.evidence = calls.evidence  # the partial report can still use it
        raise
    if agent.stopped:
        context.log("stop", {}, agent.stopped)
    if not calls.evidence:
        reasons = [*calls.failures[-3:], *filter(None, [agent.stopped])] or ["the model called none"]
        raise SourcebookError(
            f"No tool gave a result: {'; '.join([*reasons, *context.toolbox.problems]).rstrip('.')}."
        )
    return calls.evidence


def _doubt(answer: str, asked: str, calls: ToolCalls) -> str | None:
    """What the answer claims that nothing observed bears out."""
    if not calls.evidence:
        return None if calls.failures else "You called no tool, and only a tool's result counts. Call one."
    known = _numbers(" ".join([asked, *(item.text for item in calls.evidence)]))
    unseen = [
        written
        for written, value in _numbers(answer).items()
        if not any(
            abs(value - other) <= 0.5001 / 10 ** len(written.partition(".")[2]) for other in known.values()
        )
    ]
    return (
        f"No tool returned {', '.join(unseen[:5])}. Get it from a tool, or leave it out." if unseen else None
    )


def _numbers(text: str) -> dict[str, float]:
    return {
        written: float(written.replace(",", "")) for written in _NUMBER.findall(text) if len(written) < 30
    }
