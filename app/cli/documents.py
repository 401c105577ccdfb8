"""The commands on the library: add, remove, docs, search and verify."""

from argparse import Namespace
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from textwrap import indent

from ...errors import UsageError
from ...evidence import Claim, Unread
from ...library.home import delete_library, library_names, rename_library
from ...settings import load_settings
from .options import open_book, settings_of
from .output import DONE, INCOMPLETE, counted, say, say_json, tell
from .progress import ProgressDisplay

_MARKS = {"quoted": "✓", "supported": "✓", "unsupported": "✗"}


def add(args: Namespace) -> int:
    with open_book(args) as book, ProgressDisplay() as progress:
        synced = book.add(*args.paths, vectors=not args.no_vectors, progress=progress.indexing)
    if args.json:
        say_json(synced)
    else:
        outcomes = ("added", "updated", "removed", "unchanged", "failed")
        say(", ".join(f"{len(getattr(synced, outcome)):,} {outcome}" for outcome in outcomes))
        _list_unread(synced.failed)
        for item in synced.left_out:
            say(f"Left out ({item.name}): {item.reason}")
    if synced.unembedded and args.no_vectors:
        tell(f"{counted(synced.unembedded, 'passage')} without vectors. `sourcebook add` embeds them.")
    return INCOMPLETE if synced.failed else DONE


def remove(args: Namespace) -> int:
    with open_book(args) as book:
        removed = book.remove(*args.paths)
    if args.json:
        say_json({"removed": removed})
    else:
        say(f"Removed {counted(len(removed), 'document')} from the library. The files are untouched.")
    return DONE


def docs(args: Namespace) -> int:
    with open_book(args) as book:
        documents, unread = book.documents(), book.unread()
    if args.json:
        say_json({"documents": documents, "unread": unread})
        return DONE
    for document in documents:
        say(f"{document.name}\t{counted(document.passages, 'passage')}\t{document.title}")
    _list_unread(unread)
    tell(counted(len(documents), "document"))
    return DONE


def libraries(args: Namespace) -> int:
    settings = load_settings(**settings_of(args)).anchored()
    if args.rename:
        rename_library(settings.home, *(settings.but(library=name).library for name in args.rename))
    elif args.delete is not None:
        delete_library(settings.home, settings.but(library=args.delete).library)
    if args.json:
        say_json(library_names(settings.home))
    else:
        say("\n".join(library_names(settings.home)) or "No libraries yet.")
    return DONE


def search(args: Namespace) -> int:
    if not args.query.strip():
        raise UsageError("The query is empty.")
    with open_book(args) as book:
        passages = book.search(args.query, args.k, args.mode)
        if not passages and not book.documents():
            raise UsageError("The library has no documents: run `sourcebook add PATH`.")
    if args.json:
        say_json(passages)
    else:
        for number, passage in enumerate(passages, 1):
            place = " › ".join([passage.name, *passage.headings[-2:]]) + _page(
                passage.page, passage.page_label
            )
            say(f"{number}. {place}\n{indent(passage.text, '   ')}\n")
    if not passages:
        tell("No passage matches.")
    return DONE if passages else INCOMPLETE


def verify(args: Namespace) -> int:
    if not (draft := Path(args.draft).expanduser()).is_file():
        raise UsageError(f"No such file: {args.draft}")
    with open_book(args) as book, ProgressDisplay() as progress:
        claims = book.verify(draft, sources=args.docs, progress=progress.indexing)
    if args.json:
        say_json(claims)
    else:
        for claim in claims:
            say(f"{_mark(claim)} {claim.text}")
            if (claim.verdict not in ("quoted", "supported") or claim.superseded) and claim.reason:
                say(f"    {claim.verdict}: {claim.reason}")
            for citation in claim.citations:
                place = citation.name + _page(citation.page, citation.page_label)
                say(f"    {place}: “{' '.join(citation.quote.split())}”")
    marks = Counter(_mark(claim) for claim in claims)
    counts = f"{marks['✓']:,} supported, {marks['?']:,} could not be confirmed, {marks['✗']:,} unsupported"
    tell(f"{counted(len(claims), 'sentence')}: {counts}")
    return INCOMPLETE if marks["✗"] else DONE


def _mark(claim: Claim) -> str:
    """A dot is for advice, a greeting or a lead-in, which needs no source."""
    return _MARKS.get(claim.verdict, "?" if claim.verdict == "unchecked" and claim.citations else "·")


def _list_unread(unread: Iterable[Unread]) -> None:
    for item in unread:
        say(f"Could not read {item.name}{_page(item.page)}: {item.reason}")


def _page(page: int | None, printed: str | None = None) -> str:
    if printed:
        return f", page {printed} ({page} in the file)"
    return f", page {page}" if page else ""
