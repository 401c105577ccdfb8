"""Driving a gateway from a plain test."""

import asyncio
import json

from langchain_core.messages import HumanMessage, ToolMessage
from langchain_core.tools import tool
from pydantic import BaseModel

from sourcebook.models.gateway import Gateway, Prompt
from sourcebook.settings import Settings

PROMPT = Prompt("Answer from the evidence.", "How long is the notice period?", ["[E1] It is 30 days."])


class Answer(BaseModel):
    days: int
    note: str = ""


@tool
def weather(city: str) -> str:
    """The weather in a city."""
    return "Rain"


async def two_steps(gateway):
    messages = [HumanMessage("Weather in Oslo?")]
    step = await gateway.converse("researcher", messages, [weather], max_tokens=50)
    [call] = step.tool_calls
    messages += [step, ToolMessage(weather.invoke(call["args"]), tool_call_id=call["id"])]
    return call["args"], (await gateway.converse("researcher", messages, [weather], max_tokens=50)).text


class MemoryJournal:
    """Holds JSON text, as a real store does."""

    def __init__(self):
        self.entries = {}

    async def get(self, key):
        return json.loads(self.entries.get(key, "null"))

    async def put(self, key, value):
        await asyncio.sleep(0)
        self.entries[key] = json.dumps(value)

    async def values(self):
        return [json.loads(entry) for entry in self.entries.values()]


class Run:
    """One run. Each `do` is an invocation of it, with a new gateway on the same journal."""

    def __init__(self, server=None, **settings):
        self.settings = {"retry_wait": 0.001} | (server.settings if server else {}) | settings
        self.journal, self.warnings = MemoryJournal(), []

    def do(self, work, **changes):
        async def invoke():
            self.gateway = Gateway(Settings(**self.settings | changes), self.journal, self.warnings.append)
            async with self.gateway:
                return await work(self.gateway)

        return asyncio.run(invoke())

    def text(self, prompt=PROMPT, max_tokens=100, final=False, **changes):
        return self.do(lambda g: g.text("writer", prompt, max_tokens=max_tokens, final=final), **changes)

    def structured(self, prompt=PROMPT, schema=Answer, **changes):
        return self.do(lambda g: g.structured("planner", prompt, schema, max_tokens=100), **changes)

    def many(self, count, max_tokens=100, final=False, **changes):
        """Different questions at once. Returns each one's answer or error."""

        async def work(gateway):
            prompts = [Prompt("Answer.", f"Question {n}") for n in range(count)]
            asked = [gateway.text("writer", each, max_tokens=max_tokens, final=final) for each in prompts]
            return await asyncio.gather(*asked, return_exceptions=True)

        return self.do(work, **changes)

    @property
    def outcomes(self):
        return [call["outcome"] for call in self.gateway.calls()]
