"""Have a model pick sentences by number. What it picks is exact, so every citation survives."""

import asyncio
from collections.abc import Sequence

from ...evidence import Evidence
from ...language.sentences import sentence_spans
from ...models.gateway import Gateway
from ...models.tokens import count_tokens
from ...settings import Settings
from .prompting import current_task, origin, prompt, require_room, tagged
from .replies import Numbers

_Group = tuple[int, list[Evidence]]
_ROOM_FOR_INSTRUCTIONS = 800


async def select(
    role: str, question: str, groups: Sequence[Sequence[Evidence]], gateway: Gateway, settings: Settings
) -> list[list[Evidence]]:
    """For each group, the sentences that the model picks. Groups are batched to fit a call."""
    room = settings.max_tokens_per_reduce
    if settings.context_tokens:
        room = min(room, settings.context_tokens - _ROOM_FOR_INSTRUCTIONS)
    batches: list[list[_Group]] = []
    used = 0
    for index, group in enumerate(groups):
        if sentences := [sentence for item in group for sentence in _sentences(item)]:
            size = sum(count_tokens(sentence.text) + 4 for sentence in sentences) + 30
            if not batches or used + size > room:
                batches.append([])
                used = 0
            batches[-1].append((index, sentences))
            used += size

    if settings.enable_parallel_map:
        picks = await asyncio.gather(*(_pick(role, question, batch, gateway) for batch in batches))
    else:
        picks = [await _pick(role, question, batch, gateway) for batch in batches]
    chosen: list[list[Evidence]] = [[] for _ in groups]
    for index, sentence in (pick for batch in picks for pick in batch):
        chosen[index].append(sentence)
    return chosen


async def _pick(
    role: str, question: str, batch: list[_Group], gateway: Gateway
) -> list[tuple[int, Evidence]]:
    offered: list[tuple[int, Evidence]] = []
    blocks = []
    for index, sentences in batch:
        lines = [f"{len(offered) + n}. {sentence.text}" for n, sentence in enumerate(sentences, 1)]
        blocks.append(tagged("source", "\n".join(lines), f' from="{origin(sentences[0])}"'))
        offered += [(index, sentence) for sentence in sentences]
    task_id, request = current_task.get(), prompt(role, {"question": question}, blocks)
    reply = await gateway.structured(
        "researcher",
        request,
        Numbers,
        max_tokens=40 + 12 * len(batch),
        task_id=task_id,
        final=task_id is None,
        constraints={"numbers": {"maxItems": len(offered)}},
    )
    picks = [offered[number - 1] for number in dict.fromkeys(reply.numbers) if 0 < number <= len(offered)]
    # A document that did not fit the context has not been read, and must not count as holding nothing.
    picked = {index for index, _ in picks}
    unread = [group for group in batch[len(batch) - request.left_out :] if group[0] not in picked]
    if len(unread) == len(batch):
        require_room(request)
    return picks + (await _pick(role, question, unread, gateway) if unread else [])


def _sentences(item: Evidence) -> list[Evidence]:
    return [
        item.model_copy(update={"text": item.text[a:b], "start": item.start + a, "end": item.start + b})
        for a, b in sentence_spans(item.text)
    ]
