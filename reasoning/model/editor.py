"""The model's part in checking: it judges the doubtful sentences, and rewrites the wrong ones."""

from collections.abc import Sequence

from ...models.gateway import Gateway
from .prompting import prompt, tagged
from .replies import Numbers, Rewrites


class ModelEditor:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway

    async def judge(self, cases: Sequence[tuple[str, str]]) -> list[bool]:
        blocks = [_case(n, sentence=sentence, source=source) for n, (sentence, source) in enumerate(cases, 1)]
        reply = await self._gateway.structured(
            "checker", prompt("judge", {}, blocks), Numbers, max_tokens=40 + 4 * len(cases), final=True
        )
        return [number in reply.numbers for number in range(1, len(cases) + 1)]

    async def rewrite(self, cases: Sequence[tuple[str, str, str]]) -> list[str]:
        blocks = [
            _case(n, sentence=sentence, fault=fault, source=source)
            for n, (sentence, fault, source) in enumerate(cases, 1)
        ]
        reply = await self._gateway.structured(
            "checker", prompt("rewrite", {}, blocks), Rewrites, max_tokens=40 + 90 * len(cases), final=True
        )
        texts = {rewrite.number: rewrite.text for rewrite in reply.rewrites}
        return [texts.get(number, "") for number in range(1, len(cases) + 1)]


def _case(number: int, **parts: str) -> str:
    return f'<case number="{number}">{"".join(tagged(name, text) for name, text in parts.items())}</case>'
