"""The task types that work on their dependencies' findings, and search nothing."""

from ..checking.inferences import without_inventions
from ..evidence import Evidence
from ..plans import Task
from ..reasoning.model.prompting import prompt, source_blocks
from .context import TaskContext

_FINDINGS_READ = 8


async def reflection(task: Task, context: TaskContext) -> list[Evidence]:
    """Judge each dependency's evidence, and pass on only what bears on the query."""
    for task_id, evidence in context.dependencies.items():
        judged = await context.reasoner.judge(context.query, evidence)
        context.log("judge", {"task": task_id}, f"confidence {judged.confidence:.2f}. {judged.reasoning}")
    findings = context.findings
    points = await context.reasoner.key_points(context.query, [[item] for item in findings])
    kept = [item for item, found in zip(findings, points, strict=True) if found]
    context.record.reflection = await context.reasoner.judge(context.query, kept)
    return kept


async def reason(task: Task, context: TaskContext) -> list[Evidence]:
    """Conclude from the findings. The conclusion is evidence, but only ever of an inference."""
    findings = context.findings[:_FINDINGS_READ]
    if not findings or context.gateway is None:
        return []
    request = prompt("reason", {"question": task.description}, source_blocks(findings))
    conclusion = await context.gateway.text("researcher", request, max_tokens=400)
    context.log("reason", {"question": task.description}, conclusion)
    if not (conclusion := without_inventions(conclusion, findings)):
        return findings
    return [Evidence(document=f"task {task.task_id}", text=conclusion, kind="inference"), *findings]
