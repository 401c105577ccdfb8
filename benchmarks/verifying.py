"""Whole drafts through `verify` and its search, with no chat model.

python benchmarks/verifying.py SHARED WORK DRAFT... [--show]
"""

import argparse
import re
from collections import Counter
from pathlib import Path

from model_cache import cache_models

from sourcebook import Sourcebook

ROOT = Path(__file__).parents[1]
FALSE = " ✗"


def verified(draft, args):
    """Each claim, after whether it is true."""
    text = draft.read_text("utf-8")
    sources = [
        next((ROOT if pattern.startswith("examples") else args.shared / "data").glob(pattern))
        for pattern in re.findall(r"(?m)^@ (.+)", text)
    ]
    with Sourcebook(args.work / "home", draft.stem) as book:
        claims = book.verify(
            text.replace(FALSE, "").replace(".\n", ". ").replace(" \n", "\n\n"), sources=sources
        )
    return [(claim.text + FALSE not in text, claim) for claim in claims]


def main(args):
    args.work.mkdir(exist_ok=True)
    cache_models(args.work / "models.db")
    for draft in args.drafts:
        claims = verified(draft, args)
        for true, claim in claims if args.show else ():
            print(f"{true!s:6}{claim.verdict:12}{claim.text}\n{'':18}{claim.reason}")
            print(*(f"{'':20}{each.name}: {each.quote[:150]!r}" for each in claim.citations), sep="\n")
        for side in (True, False):
            verdicts = Counter(claim.verdict for true, claim in claims if true == side)
            print(f"{draft.name}, {side}: {dict(verdicts.most_common())}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("drafts", type=Path, nargs="+")
    parser.add_argument("--show", action="store_true", help="print each verdict with its reason and quotes")
    main(parser.parse_args())
