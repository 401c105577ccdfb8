"""SearXNG and Tavily. A failed search raises, so an empty list always means that there were no hits."""

import json
from typing import Any

import httpx2
from pydantic import BaseModel

from ..errors import ReadError, SourcebookError, TransientError, UsageError
from ..models.redaction import plain_line
from ..settings import Settings
from .fetching import Fetcher, Post

_TAVILY_QUERY = 399  # characters
_HINTS = {
    ("SearXNG", 403): "add json to search.formats in its settings.yml",
    ("SearXNG", 404): "check `searxng_url`",
    ("Tavily", 401): "check `tavily_api_key`",
    ("Tavily", 432): "the plan's limit is reached",
    ("Tavily", 433): "the spending limit is reached",
}


class Hit(BaseModel):
    url: str
    title: str = ""
    text: str = ""  # the engine's copy of the whole page, if it has one; never a snippet


async def search(query: str, fetcher: Fetcher, settings: Settings) -> list[Hit]:
    if settings.searxng_url:
        url = httpx2.URL(settings.searxng_url)
        url = url.copy_with(path=url.path.rstrip("/").removesuffix("/search") + "/search")
        body = await _ask("SearXNG", fetcher, url.copy_merge_params({"q": query, "format": "json"}), "")
        if not body["results"] and body.get("unresponsive_engines"):
            engines = plain_line(json.dumps(body["unresponsive_engines"], ensure_ascii=False))
            raise TransientError(f"The web search failed: SearXNG's engines did not answer: {engines}.")
    elif settings.tavily_api_key:
        key = settings.tavily_api_key.get_secret_value().strip()
        request = {
            "query": query[:_TAVILY_QUERY],
            "max_results": settings.web_results,
            "include_raw_content": True,
        }
        url = httpx2.URL(settings.tavily_url.rstrip("/").removesuffix("/search") + "/search")
        body = await _ask(
            "Tavily", fetcher, url, key, Post(json=request, headers={"authorization": f"Bearer {key}"})
        )
    else:
        raise UsageError("Searching the web needs a provider: set `searxng_url` or `tavily_api_key`.")
    hits: dict[str, Hit] = {}
    for result in body["results"]:
        if isinstance(result, dict) and isinstance(address := result.get("url"), str):
            hit = Hit(
                url=address, title=str(result.get("title") or ""), text=str(result.get("raw_content") or "")
            )
            hits.setdefault(address.partition("#")[0], hit)
    return list(hits.values())[: settings.web_results]


async def _ask(
    engine: str, fetcher: Fetcher, url: httpx2.URL, key: str, post: Post | None = None
) -> dict[str, Any]:
    failed = f"The web search failed: {engine} at {url.netloc.decode()}"
    try:
        fetched = await fetcher.fetch(url, trusted=True, post=post)
    except ReadError as error:
        raise TransientError(f"{failed}: {plain_line(str(error), [key])}.") from None
    try:
        body = json.loads(fetched.body)
    except ValueError:
        body = None
    if fetched.status != 200:
        detail = body.get("detail") if isinstance(body, dict) else None
        detail = detail.get("error") if isinstance(detail, dict) else detail
        notes = [plain_line(str(detail or ""), [key]), _HINTS.get((engine, fetched.status))]
        kind = TransientError if fetched.status in (408, 429) or fetched.status >= 500 else SourcebookError
        raise kind("; ".join([f"{failed} answered HTTP {fetched.status}", *filter(None, notes)]) + ".")
    if not (isinstance(body, dict) and isinstance(body.get("results"), list)):
        raise SourcebookError(f"{failed} did not answer with search results in JSON.")
    return body
