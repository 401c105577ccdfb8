"""Whether quote mode's briefs keep to the point, and say when they may not.

python benchmarks/briefs.py SHARED [--only SET] [--no-vectors] [--home DIR] [--save DIR]

Each question in questions/ is model-labelled, with its facts and the sections that are on its point.
"""

import argparse
import re
import tempfile
from collections import defaultdict
from pathlib import Path

from answers import facts_in, percent, plain, rows

from sourcebook import Sourcebook

HERE = Path(__file__).parent
SETS = sorted(path.stem for path in (HERE / "questions").glob("*.jsonl"))


def corpus(name, shared):
    if name == "station":
        return [HERE.parent / "examples/documents"]
    if name == "policies":
        return [shared / "data/corpora/site-policy"]
    numbered = {int(path.stem[4:]): path for path in (shared / "data/corpora/peps").glob("pep-*")}
    return [
        path for number, path in numbered.items() if number < 300 or 600 <= number <= 640 or number >= 8000
    ]


def is_within(passage, sections):
    """A section is "file", "file#heading", or "file#" for the text before the first heading."""
    headings = [plain(re.sub("[`*_]", "", each)) for each in passage["headings"] if each != passage["title"]]
    for section in sections:
        file, marked, heading = section.partition("#")
        heading = plain(re.sub("[`*_]", "", heading))
        opening = not headings and heading in ("", plain(passage["title"]))
        if passage["document"].endswith(f"/{file}") and (not marked or opening or heading in headings):
            return True
    return False


def labels(row):
    """The facts and the sections of all the question's parts."""
    facts = [fact for part in row["parts"] for fact in part["facts"]]
    wanted = [section for part in row["parts"] for section in part["sections"]]
    return facts, wanted


def score(row, report, tally):
    facts, wanted = labels(row)
    claims = report.get("claims", [])
    tally["facts quoted"] += facts_in([claim["text"] for claim in claims], facts)
    if not facts:
        tally["unanswerable questions declined"].append(not claims)
    sections = {section["section_id"]: section for section in report.get("outline", {}).get("sections", [])}
    for part in (part for part in row["parts"] if not part["facts"]):
        asks = plain(part["asks"]).rstrip("?")
        own = [each for each in sections.values() if asks in plain(each["title"] or each["question"])]
        tally["unanswerable parts left out or marked"].append(all(each["doubtful"] for each in own))

    by_section = defaultdict(list)
    for claim in filter(lambda claim: claim["citations"], claims):
        on_point = is_within(report["passages"][claim["citations"][0]["passage"]], wanted)
        by_section[claim["section_id"]] += [on_point] * len(claim["text"].split())
    by_section.pop("abstract", None)
    for section_id, words in by_section.items():
        tally["words on the point"] += words
        tally["sections marked as doubtful"].append(sections[section_id]["doubtful"])
        if sections[section_id]["doubtful"]:
            tally["sections marked as doubtful that lead on the point"].append(words[0])
        else:
            tally["words on the point, in unmarked sections"] += words
            tally["unmarked sections with nothing on the point"].append(not any(words))


def score_baseline(row, passages, tally):
    """The top passages by BM25, one for each part of the question."""
    facts, wanted = labels(row)
    tally["baseline: facts quoted"] += facts_in([passage.text for passage in passages], facts)
    for passage in passages:
        on_point = is_within(passage.model_dump(), wanted)
        tally["baseline: words on the point"] += [on_point] * len(passage.text.split())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="the folder that holds data/")
    parser.add_argument("--only", choices=SETS, action="append")
    parser.add_argument("--no-vectors", action="store_true", help="as before a folder is embedded")
    parser.add_argument("--home", type=Path, help="keep the libraries here, to save indexing next time")
    parser.add_argument("--save", type=Path, help="write the reports here, to be read")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.only or SETS:
            library = name.split("-")[0]
            tally, answers = defaultdict(list), []
            with Sourcebook(home=options.home or scratch, library=library, cache=False) as book:
                book.add(*corpus(library, options.shared), vectors=not options.no_vectors)
                for row in rows(HERE / f"questions/{name}.jsonl"):
                    result = book.ask_with_trace(row["question"])
                    report = result["payload"].get("report") or {}
                    score(row, report, tally)
                    score_baseline(
                        row, book.search(row["question"], k=len(row["parts"]), mode="words"), tally
                    )
                    answers.append(f"{row['question']}\n\n{result['answer']}")
            print(f"{name}: {len(answers)} questions", flush=True)
            for measure, outcomes in sorted(tally.items()):
                print(f"  {measure}: {percent(outcomes)}")
            if options.save:
                (options.save / f"{name}.md").write_text("\n\n---\n\n".join(answers), "utf-8")


if __name__ == "__main__":
    main()
