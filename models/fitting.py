"""Prompts, and making them fit a model's context."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from langchain_core.messages import BaseMessage, convert_to_openai_messages

from .exchange import Message, size_of
from .tokens import count_tokens

SHORTEST_BLOCK = 40  # tokens; less than this says nothing


@dataclass
class Prompt:
    system: str
    user: str
    evidence: Sequence[str] = ()  # best first; shortened or dropped from the end to fit
    reminder: str = ""  # sent after the evidence. It only repeats the above, so the journal's key omits it
    # Set by the gateway with its answer: how many blocks, from the end, the model did not see whole.
    left_out: int = field(default=0, init=False, compare=False)

    def fit(self, tokens: int | None) -> list[Message]:
        """Messages within `tokens` if that can be. Some of the best evidence always stays."""
        blocks = list(self.evidence)
        if tokens is not None:
            left, blocks = tokens - size_of(self._messages([])), []
            for block in self.evidence:
                size = count_tokens(block) + 1
                if size > left:
                    if not blocks:
                        blocks.append(_shortened(block, max(left - 2, SHORTEST_BLOCK)))
                    break
                blocks.append(block)
                left -= size
        return self._messages(blocks)

    def missing_from(self, messages: list[Message]) -> int:
        """How many blocks of evidence are not whole in these fitted messages."""
        text, at = messages[-1]["content"], len(self.user)
        for shown, block in enumerate(self.evidence):
            if not text.startswith(block, at + 2):
                return len(self.evidence) - shown
            at += len(block) + 2
        return 0

    def clean(self, reply: str) -> str:
        """Text from the reply, without any markup that the model copied from this prompt."""
        return reply

    def _messages(self, blocks: list[str]) -> list[Message]:
        system = [{"role": "system", "content": self.system}] if self.system else []
        return [*system, {"role": "user", "content": "\n\n".join([self.user, *blocks])}]


class Conversation:
    """A tool loop so far. Its evidence is the tools' results."""

    def __init__(self, messages: Sequence[BaseMessage]) -> None:
        self.reminder, self.left_out = "", 0
        self._messages: list[Message] = [
            {key: value for key, value in convert_to_openai_messages(each).items() if key != "name"}
            | each.additional_kwargs.get("native", {})
            for each in messages
        ]

    def fit(self, tokens: int | None) -> list[Message]:
        results = [each for each in self._messages if each["role"] == "tool"]
        if tokens is None or not results or size_of(self._messages) <= tokens:
            return self._messages
        left = tokens - size_of(self._messages) + size_of(results)
        share = max(left // len(results) - 6, SHORTEST_BLOCK)
        return [
            each | {"content": _shortened(str(each["content"]), share)} if each["role"] == "tool" else each
            for each in self._messages
        ]

    def missing_from(self, messages: list[Message]) -> int:
        return sum(fitted != whole for fitted, whole in zip(messages, self._messages, strict=True))


def _shortened(text: str, tokens: int) -> str:
    kept = text
    while (size := count_tokens(kept)) > tokens:
        kept = kept[: len(kept) * tokens // size]
    if kept == text:
        return text
    # Half a word or half a number would be read as a whole one.
    words = kept.rpartition(" ")[0]
    return (words if len(words) > len(kept) // 2 else kept) + " …"
