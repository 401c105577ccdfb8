"""The `web_search` task: search, read the pages themselves, and keep the passages that bear on the query."""

import asyncio
from collections.abc import Sequence
from typing import Any

from ..errors import ReadError, SourcebookError, UsageError
from ..evidence import Evidence, Unread
from ..library import Library
from ..plans import Task
from ..retrieval import Retriever
from ..sources.fetching import ForbiddenError
from ..sources.passages import by_words
from ..sources.search_engines import Hit
from ..sources.web import Web, WebPage, shown
from .context import TaskContext, interleave

_AT_ONCE = 5
_CANDIDATES = 24  # passages that are reranked, shared among the pages
_KEPT_FROM_SEARCH = 8
_KEPT_FROM_GIVEN = 16  # they may be a whole report's only source


async def web_search(task: Task, context: TaskContext) -> list[Evidence]:
    """With `urls` in its parameters, it reads those pages and searches nothing."""
    web, given = Web(context.settings), task.parameters.get("urls") or []
    if not isinstance(given, list) or not all(isinstance(url, str) for url in given):
        raise UsageError(f"`urls` of task '{task.task_id}' should be a list of addresses.")
    hits = [Hit(url=url) for url in dict.fromkeys(given)] or await _search(web, context)
    turns = asyncio.Semaphore(_AT_ONCE)

    async def read(hit: Hit) -> WebPage | None:
        async with turns:
            return await _read(hit, web, context)

    pages = {page.url: page for page in await asyncio.gather(*map(read, hits)) if page}
    if given and not pages:
        raise SourcebookError(
            "; ".join(f"Cannot read {u.name}: {u.reason}" for u in context.record.unread) + "."
        )
    kept = max(_KEPT_FROM_GIVEN, 2 * len(pages)) if given else _KEPT_FROM_SEARCH
    ranked = await asyncio.to_thread(
        _ranked, context.query, list(pages.values()), context.library, bool(given)
    )
    return ranked[:kept]


async def _search(web: Web, context: TaskContext) -> list[Hit]:
    async def search() -> list[dict[str, Any]]:
        return [hit.model_dump() for hit in await web.search(context.query)]

    try:
        hits = [Hit(**hit) for hit in await context.once(f"search {context.query}", search)]
    except SourcebookError as error:
        context.log("web_search", {"query": context.query}, str(error))
        raise
    context.log(
        "web_search", {"query": context.query}, ", ".join(shown(hit.url) for hit in hits) or "no hits"
    )
    return hits


async def _read(hit: Hit, web: Web, context: TaskContext) -> WebPage | None:
    name = shown(hit.url)
    if any(source.document == name and source.page is None for source in context.record.unread):
        return None  # it failed under an earlier wording of the query

    async def fetch() -> dict[str, Any]:
        try:
            page = await web.page(hit.url, trusted=hit.url in context.urls)
        except ReadError as error:
            if isinstance(error, ForbiddenError) or not hit.text.strip():
                raise
            context.log("read_page", {"url": name}, f"{error}, so the search engine's copy is read")
            page = await web.copy_of(hit)
        return page.model_dump(mode="json") | {"title": page.title or hit.title}

    try:
        page = WebPage(**await context.once(f"page {hit.url}", fetch))
    except ReadError as error:
        context.log("read_page", {"url": name}, f"not read: {error}")
        context.unread(Unread(document=name, name=name, reason=str(error)))
        return None
    context.log("read_page", {"url": name}, f"{len(page.text):,} characters")
    for number, cause in page.problems:
        context.unread(Unread(document=page.url, name=page.url, reason=cause, page=number))
    return page


def _ranked(query: str, pages: Sequence[WebPage], library: Library, given: bool) -> list[Evidence]:
    """A page that the user gave is offered even if it shares no word with the question ("summarise it")."""
    by_page: dict[str, list[Evidence]] = {page.url: [] for page in pages}
    for passage in by_words(query, [passage for page in pages for passage in page.passages()]):
        if given or passage.score > 0:
            by_page[passage.document].append(passage)
    candidates = interleave(list(by_page.values()))[: max(_CANDIDATES, 2 * len(pages))]
    return Retriever(library, []).rank(query, candidates)
