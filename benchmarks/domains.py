"""The labelled questions, by domain, with the documents that they are asked of."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path

from sourcebook.language.questions import Part, split
from sourcebook.language.terms import terms

HERE = Path(__file__).parent
TYPED = ("station", "policies", "peps", "contracts", "filings")
UNSEEN = ("constitution", "papers", "handbook")  # from debian_documents.sh, and never fitted on
DOMAINS = (*TYPED, "clapnq", "multi-hop", "languages")


@dataclass
class Case:
    """With neither facts nor documents, it has no answer."""

    library: str
    part: Part
    facts: list[str] = field(default_factory=list)  # any one of these strings answers it
    documents: list[str] = field(default_factory=list)  # each of these is evidence
    whole: str = ""

    def is_answered_by(self, text):
        return any(plain(fact) in plain(text) for fact in self.facts)

    def is_evidence(self, passage):
        return passage.document in self.documents if self.documents else self.is_answered_by(passage.text)


def plain(text):
    return " ".join(re.sub(r"[|$]", " ", text.casefold()).replace("’", "'").split())


def rows(path):
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]


def sources(library, data, work):
    if library in UNSEEN:
        return [work / "debian" / library]
    if library == "station":
        return [HERE.parent / "examples/documents"]
    if library == "peps":
        numbered = {int(path.stem[4:]): path for path in (data / "corpora/peps").glob("pep-*")}
        return [path for n, path in sorted(numbered.items()) if n < 300 or 600 <= n <= 640 or n >= 8000]
    places = {
        "policies": "corpora/site-policy",
        "contracts": "work/contracts/files",
        "filings": "work/filings/files",
        "clapnq": "answer/clapnq/corpus.jsonl",
        **{name: f"search/{name}/corpus.jsonl" for name in ("2wiki", "musique", "cmrc2018")},
        **{name: f"work/languages/{name}/corpus.jsonl" for name in ("en", "de", "zh")},
    }
    return [data / places[library]]


def typed(domain):
    listed = rows(HERE / f"questions/{domain}-typed.jsonl")
    return [
        Case(domain, Part(row["question"]), [each for fact in row["facts"] for each in fact])
        for row in listed
    ]


def training_cases(domain, data):
    """Of the public sets, only even lines are fitted on. The benchmarks report on the odd ones."""
    if domain in TYPED:
        files = [HERE / f"questions/{domain}-{kind}.jsonl" for kind in ("tuning", "plain")]
        stories = [row for file in files if file.exists() for row in rows(file)[:30]]
        return typed(domain) + [case for row in stories for case in _parts(domain, row)]
    if domain == "clapnq":
        folder = data / "answer/clapnq"
        answerable = rows(folder / "questions.jsonl")[::2]
        return [Case(domain, Part(row["question"]), row["sentences"], row["gold"]) for row in answerable] + [
            Case(domain, Part(row["question"])) for row in rows(folder / "unanswerable.jsonl")[::2]
        ]
    if domain == "multi-hop":
        return [
            Case(name, Part(row["question"]), [], row["gold"])
            for name in ("2wiki", "musique")
            for row in rows(data / f"search/{name}/questions.jsonl")[:100:2]
        ]
    cases = []
    pairs = [("de", "de"), ("zh", "zh"), ("en", "zh"), ("zh", "en"), ("en", "de"), ("de", "en")]
    for turn, (asked, written) in enumerate(pairs):
        questions, answers = (
            rows(data / f"work/languages/{each}/questions.jsonl") for each in (asked, written)
        )
        for question, answer in list(zip(questions, answers, strict=True))[2 * (turn % 3) :: 6]:
            cases.append(Case(written, Part(question["question"]), answer["answers"], answer["gold"]))
    return cases


def _parts(domain, row):
    """The parts as the product splits them, each with the labelled part that has most of its words."""
    for part in split(row["question"]):
        own = set(terms(part.asked))
        overlap, labelled = max(
            (
                (len(own & (other := set(terms(each["asks"])))) / max(1, len(own | other)), each)
                for each in row["parts"]
            ),
            key=lambda pair: pair[0],
        )
        if overlap > 0.6:
            yield Case(
                domain, part, [each for fact in labelled["facts"] for each in fact], whole=row["question"]
            )
