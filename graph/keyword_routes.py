"""The router that `[[routes]]` in sourcebook.toml describes."""

import re
from collections.abc import Callable, Sequence

from ..errors import UsageError
from ..routers import Router, Step, Stop
from ..schemas import Json
from ..settings import KeywordRoute


def keyword_router(routes: Sequence[KeywordRoute]) -> Router | None:
    """The first route with a keyword in the question wins. The one without keywords is the default."""
    if not routes:
        return None
    named = {route.name or (route.keywords or ["default"])[0]: route for route in routes}
    defaults = [name for name, route in named.items() if not route.keywords]
    if len(named) < len(routes) or len(defaults) > 1:
        raise UsageError("Each route needs a name of its own, and only one may have no keywords.")
    choices: dict[str, Step | Sequence[Step]] = {
        name: [_step(name, route), "auto"] for name, route in named.items()
    }
    default = defaults[0] if defaults else "(none)"
    choices.setdefault(default, "auto")

    def by_keyword(state: Json) -> str:
        hits = (name for name, route in named.items() if any(_has(state["query"], k) for k in route.keywords))
        return next(hits, default)

    return Router(by_keyword, choices, name="keywords")


def _has(question: str, keyword: str) -> bool:
    """As a whole word or its plural. Chinese has no spaces, so there any place counts."""
    words = r"\s+".join(map(re.escape, keyword.split()))
    return bool(
        words
        and re.search(
            rf"(?<![a-z0-9]){words}(?:e?s)?(?![a-z0-9])" if keyword.isascii() else words, question, re.I
        )
    )


def _step(name: str, route: KeywordRoute) -> Callable[[Json], Json | Stop]:
    def apply(state: Json) -> Json | Stop:
        if route.stop is not None:
            return Stop(route.stop)
        return route.model_dump(include={"library", "web", "skill", "report_type"}, exclude_none=True)

    apply.__name__ = name
    return apply
