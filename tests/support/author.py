"""Plays a faithful chat model for every prompt, from the prompt alone."""

import re

from sourcebook.language.questions import parts, subject_terms
from sourcebook.language.sentences import sentences
from sourcebook.language.terms import terms


def field(request, name):
    match = re.search(rf"<{name}>(.*?)</{name}>", request.user, re.S)
    return match[1].strip() if match else ""


def sources(request):
    return dict(re.findall(r'<source key="(E\d+)"[^>]*>(.*?)</source>', request.user, re.S))


def is_writing(request):
    return request.schema is None and bool(sources(request)) and bool(field(request, "words"))


def task(task_id, description, task_type="hybrid_search", **more):
    return {
        "task_id": task_id,
        "task_type": task_type,
        "description": description,
        "query": description,
    } | more


def author(request):
    if request.schema:
        return _STRUCTURED[request.schema](request)
    if is_writing(request):
        return _section(request)
    if findings := re.findall(r"^.*\[E\d+\]$", request.user, re.M):
        count = min(3, int(field(request, "words") or 99) // 10)
        return " ".join(
            sorted(findings, key=lambda text: -_overlap(field(request, "question"), text))[:count]
        )
    return "The stock lasts the winter." if sources(request) else "Hello! Ask me about your documents."


def _overlap(question, text):
    return len(set(terms(question)) & set(terms(text)))


def _plan(request):
    question = field(request, "question")
    asked = parts(question)[: int(field(request, "most_tasks"))]
    tasks = [task(f"t{number}", part) for number, part in enumerate(asked, 1)]
    return {"questions": [], "problem": question, "parts": asked, "tasks": tasks}


def _outline(request):
    asked = [line.split(". ", 1)[1] for line in field(request, "parts").splitlines()]
    if headings := field(request, "headings"):
        asked = [line.split(": ")[0] for line in headings.splitlines()]
    chosen = {part: [] for part in asked}
    for key, text in re.findall(r'<source key="E(\d+)" (.*?)</source>', request.user, re.S):
        chosen[max(asked, key=lambda part: (_overlap(part, text), -len(chosen[part])))].append(int(key))
    sections = [{"title": p.rstrip("?"), "question": p, "passages": found} for p, found in chosen.items()]
    return {"title": "Findings", "sections": sections, "unanswered": []}


def _section(request):
    question, room = field(request, "question"), int(field(request, "words"))
    said = field(request, "so_far")
    draft = field(request, "draft").splitlines()
    found = [
        (sentence.lstrip("- "), key)
        for key, text in sources(request).items()
        for sentence in sentences(text)
        if sentence.endswith((".", "。")) and len(sentence) > 15 and sentence not in said
    ]
    written = []
    for sentence, key in sorted(found, key=lambda pair: (pair[0] not in draft, -_overlap(question, pair[0]))):
        if room > 0:
            written.append(f"{sentence[:-1]} [{key}]{sentence[-1]}")
            room -= len(sentence.split())
    return " ".join(written) or "NONE"


def _numbers(request):
    question, picked = field(request, "question"), []
    for source in re.findall(r"<source [^>]*>(.*?)</source>", request.user, re.S):
        lines = re.findall(r"^(\d+)\. (.*)$", source, re.M)
        number, text = max(lines, key=lambda line: _overlap(question, line[1]))
        if _overlap(question, text):
            picked.append(int(number))
    return {"numbers": picked}


def to_judge(request):
    """The numbered sentences of a request to judge, and the numbered lines of its sources."""
    parts = request.user.split("</sentences>")
    return [{int(n): text for n, text in re.findall(r"^(\d+)\. (.*)$", part, re.M)} for part in parts]


def _judgements(request):
    """Supported if the two closest lines hold most of a sentence's words, or if it is an inference."""
    asked, lines = to_judge(request)
    judged = []
    for number, text in asked.items():
        left = wanted = set(terms(text.split(" [")[0]))
        used = []
        for _ in range(2):
            line = max(lines, key=lambda n: len(left & set(terms(lines[n]))))
            if len(left & set(terms(lines[line]))) > 1:
                used.append(line)
                left = left - set(terms(lines[line]))
        fine = len(left) <= len(wanted) / 5 or "[inference]" in text
        judged.append({"number": number, "lines": used, "verdict": "supported" if fine else "unsupported"})
    return {"judgements": judged}


def _cells(request):
    """For each column, the sentence with most of its words."""
    lines = [(key, line) for key, text in sources(request).items() for line in sentences(text)]
    cells = []
    for number, column, kind in re.findall(r"^(\d+)\. (.*) \((\w+)\)$", field(request, "columns"), re.M):
        key, quote = max(lines, key=lambda line: _overlap(column, line[1]))
        found = bool(set(subject_terms(column)) & set(terms(quote)))
        value = "yes" if kind == "yes_no" else quote.rstrip(".").split()[-1] if kind == "name" else quote
        said = {"source": key, "quote": quote, "value": value}
        cells.append(
            {"column": int(number), "outcome": "found" if found else "not_found"}
            | (said if found else dict.fromkeys(said, ""))
        )
    return {"cells": cells}


def _coverage(request):
    texts = sources(request).values()
    asked = re.findall(r"^(\d+)\. (.*)$", field(request, "parts"), re.M)
    return {
        "unanswered": [{"part": int(n)} for n, part in asked if max(_overlap(part, t) for t in texts) < 2]
    }


_STRUCTURED = {
    "Coverage": _coverage,
    "Polish": lambda request: {"repeats": []},
    "Relevance": lambda request: {"scores": []},
    "Answers": _cells,
    "Judgements": _judgements,
    "Understanding": _plan,
    "PlannedOutline": _outline,
    "Numbers": _numbers,
    "Queries": lambda request: {"queries": []},
    "TableReply": lambda request: {"complete": False},
    "MoreTasks": lambda request: {"tasks": []},
    "FollowUp": lambda request: {"kind": "new", "question": field(request, "message")},
}
