import json
import random
from typing import Any, Literal

import jsonschema
import pytest
from pydantic import BaseModel

from sourcebook.models.exchange import Reply, size_of
from sourcebook.models.fitting import Prompt
from sourcebook.models.replies import UnusableError, read_structured, read_text
from sourcebook.models.schemas import reply_format
from sourcebook.models.tokens import count_tokens
from support.gateways import Answer


@pytest.mark.parametrize(
    ("content", "note"),
    [
        ('Here it is: {"days": 30, "note": "a } b"} Hope that helps {smile}.', "a } b"),
        ('```json\n{"days": 30}\n```', ""),
        ('<think>Is it {"days": 1}?</think>{"days": 30}', ""),
        ('Is it {"days": 1</think>\n{"days": 30}', ""),
        ('<think>Perhaps {"days": 1}. No.\n{"days": 30}', ""),
        ('{"days": 30, "note": "the tag </think> ends it"}', "the tag </think> ends it"),
        ('{"days": 30, "note": "two\nlines"}', "two\nlines"),
        (r'{"days": 30, "note": "C:\Users\docs"}', r"C:\Users\docs"),
        (r'{"days": 30, "note": "it\'s"}', "it's"),
        ('{"days": 30, "note": "the "notice" period"}', 'the "notice" period'),
        ("{'days': 30, 'note': '三十天',}", "三十天"),
        ("{days: 30}", ""),
        ('{"days": "30", "note": null}', ""),
        ('{"Answer": {"days": 30}}', ""),
        ('[{"days": 30}]', ""),
        (json.dumps('{"days": 30}'), ""),
        (r"{\"days\": 30}", ""),
    ],
)
def test_json_is_found_and_repaired(content, note):
    assert read_structured(Reply(content), Answer) == Answer(days=30, note=note)


@pytest.mark.parametrize(
    "written",
    [
        r"the \beta coefficient",
        r"C:\temp\new",
        r"C:\new",
        r"see D:\Program Files\reports\table.csv",
        r"$\nu = \frac{a}{b}$",
        r"3 \times 4",
        r"\theta and \rho",
        r"\alpha\tau",
        r"C:\users\tom\2024",
    ],
)
@pytest.mark.parametrize("wrapping", ["{}", "Here: {} Done."])
def test_backslashes_survive_whether_or_not_the_model_doubled_them(written, wrapping):
    for reply in (f'{{"days": 1, "note": "{written}"}}', json.dumps({"days": 1, "note": written})):
        assert read_structured(Reply(wrapping.format(reply)), Answer).note == written


@pytest.mark.parametrize(
    "meant",
    ["one\ntwo", "name\tage\r\nann\t3", "Plan B:\nWait.", 'é "x"', "if a:\n\treturn", "\\beta.\nnext"],
)
def test_real_escapes_keep_their_meaning(meant):
    assert read_structured(Reply(json.dumps({"days": 1, "note": meant})), Answer).note == meant


class Lenient(BaseModel):
    items: list[Answer] = []


@pytest.mark.parametrize(
    "content",
    [
        "{}",
        '{"other": 1}',
        "null",
        "I cannot.",
        '{"items": [{"days": 1}, {"da',
        '{"a":' * 50_000,
        '{"' * 100_000,
    ],
    ids=lambda content: content[:20],
)
def test_nothing_passes_for_an_answer_that_is_not_one(content):
    with pytest.raises(UnusableError):
        read_structured(Reply(content), Lenient)


@pytest.mark.parametrize("content", ["<think>a</think>\nYes.", "a</think>Yes.", "```markdown\nYes.\n```"])
def test_text_is_unwrapped(content):
    assert read_text(Reply(content)) == "Yes."


def test_thinking_alone_is_no_answer():
    with pytest.raises(UnusableError):
        read_text(Reply("<think>Let me see"))


class Part(BaseModel):
    title: str = ""
    default: Literal["a", "b"] | None = None
    parts: list["Part"] = []
    answer: Answer | None = None


def test_a_schema_is_strict_and_keeps_fields_named_like_keywords():
    form = reply_format(Part)
    assert form["strict"] and form["schema"]["required"] == ["title", "default", "parts", "answer"]
    leaf = {"title": "", "default": None, "parts": [], "answer": {"days": 1, "note": ""}}
    jsonschema.validate(leaf | {"parts": [leaf]}, form["schema"])
    for wrong in (leaf | {"more": 1}, leaf | {"answer": {"days": 1}}):
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(leaf | {"parts": [wrong]}, form["schema"])


def test_a_schema_with_free_keys_is_not_sent_as_strict():
    class Free(BaseModel):
        parameters: dict[str, Any]

    assert reply_format(Free)["strict"] is False


def test_a_fitted_prompt_is_within_its_size_and_keeps_the_best_evidence():
    chance = random.Random(5)
    for _ in range(200):
        words = chance.choice([["fee", "12,500", "notwithstanding", " "], ["费用", "三十天。"]])
        blocks = [f"[E{n}] " + " ".join(chance.choices(words, k=chance.randint(1, 300))) for n in range(5)]
        size = chance.randint(70, 900)
        messages = Prompt("Answer.", "What?", blocks).fit(size)
        assert size_of(messages) <= size
        assert messages[1]["content"].startswith("What?\n\n[E0] ")


def test_token_estimates_are_in_the_usual_range():
    english = "An employee may appeal the decision within 30 days of receiving written notice. " * 10
    assert 3.8 < len(english) / count_tokens(english) < 5.5
    assert count_tokens("员工可以在三十天内申诉") == 11
