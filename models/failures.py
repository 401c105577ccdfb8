"""What a provider's error means, whichever way it is worded."""

import contextlib
import json
import math
import re
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any, Literal

FailureKind = Literal[
    "key", "quota", "not_found", "rate_limit", "unavailable", "timeout", "dropped", "too_long", "rejected"
]

_QUOTA = re.compile(
    r"insufficient[_ ](quota|balance|credits|funds)|credit[_ ]balance|billing_(hard_limit|not_active)"
)
# Gemini words every limit as an exceeded quota, and names a short wait even where waiting cannot help.
_ANY_QUOTA = "exceeded your current quota"
_LASTING_QUOTA = re.compile(r"perday|per_day|limit: 0\b")
_PASSING_QUOTA = re.compile(r"perminute|per_minute")
_KEY = re.compile(r"invalid[_ ](x-)?api[_ -]key|incorrect api key|authentication_error|api key not valid")
_TOO_LONG = re.compile(
    r"context[_ ](length|size|window)|(prompt|input) is too long|request too large|too many (input )?tokens"
    r"|input token count|maximum model length|range of input length"
)
_LIMIT = re.compile(
    r"(?:n_ctx\W+|context (?:length|size|window)(?: is| of)?(?: only)?\W+|\blimit\W+|tokens > "
    r"|input length should be \[\d+, ?)(\d{3,})"
)
_TRY_AGAIN = re.compile(r"(?:(?:try again|retry) in|retry_?delay)\W+(\d+(?:\.\d+)?) ?(ms|s)")
_OUT_OF_ROOM = re.compile(r"output limit was reached|try again with higher max")
_USE_RESPONSES = re.compile(r"v1/responses|responses api|chatcompletion operation does not work")
# The words by which providers name a feature that they refuse.
_FEATURE_WORDS: dict[str, tuple[str, ...]] = {
    "temperature": ("temperature",),
    "reasoning_effort": ("reasoning_effort", "reasoning.effort", "reasoningeffort", "support thinking"),
    "max_tokens": ("max_tokens",),
    "max_completion_tokens": ("max_completion_tokens",),
    "tool_choice": ("tool_choice", "tool choice", "tools", "function call", "tool use"),
    "json_schema": ("response_format", "response format", "schema", "structured output", "grammar"),
    "json_object": ("response_format", "response format", "json_object", "json mode"),
    "system": ("'system'", "system role", "system message", "developer instruction"),
}
_OUTPUT_LIMIT = re.compile(r"(?:at most|less than or equal to|<=|\[1,|tokens: \d+ >)\W*(\d{3,})")


@dataclass
class Failure:
    kind: FailureKind
    message: str
    status: int | None = None
    wait: float | None = None  # seconds, when the provider says
    limit: int | None = None  # the context size, when the provider says
    param: str = ""
    sent: bool = True  # false if it failed before any request was made
    responses_api: bool | None = None  # whether to use the Responses API instead, or to stop using it

    @property
    def out_of_room(self) -> bool:
        """OpenAI refuses with a 400, and no usage, when thinking has used up the output limit."""
        return self.kind == "rejected" and bool(_OUT_OF_ROOM.search(self.message.lower()))

    @property
    def asks_for_responses_api(self) -> bool:
        return self.kind in ("rejected", "not_found") and bool(_USE_RESPONSES.search(self.message.lower()))

    @property
    def names_a_field(self) -> bool:
        return bool(self.param) or "parameter" in self.message.lower()

    def refused_feature(self, used: Iterable[str]) -> str | None:
        """The feature, of those the request used, that this failure complains of."""
        if self.kind not in ("rejected", "not_found", "unavailable"):
            return None
        if self.kind == "unavailable" and not re.search("support|must be one of", self.message):
            return None
        for said in (self.param.lower(), self.message.lower()):
            for feature in used:
                if any(word in said for word in _FEATURE_WORDS[feature]):
                    return feature
        return None

    def output_limit(self) -> int | None:
        """The longest reply that the model allows, if the request asked for more."""
        about_room = self.kind == "rejected" and re.search("max_(completion_|output_)?tokens", self.message)
        found = _OUTPUT_LIMIT.search(self.message) if about_room else None
        return int(found[1]) if found else None


def classify(status: int | None, body: Any, headers: Mapping[str, str]) -> Failure:
    """Read an error body. One that arrives inside a 200 carries its own status."""
    error = body[0] if isinstance(body, list) and body else body
    if isinstance(error, dict):
        error = error.get("error") or error
    fields = error if isinstance(error, dict) else {"message": error}
    message = str(fields.get("message") or fields.get("detail") or error or "no reason given")
    if isinstance(fields.get("metadata"), dict) and fields["metadata"].get("raw"):
        message += f": {fields['metadata']['raw']}"  # OpenRouter passes on the real provider's words here
    if status in (None, 200) and str(fields.get("code")).isdecimal():
        status = int(fields["code"])
    said = json.dumps(fields, default=str, ensure_ascii=False)[:8000].lower()
    wait = _wait(headers, said)
    kind = _kind(status, said, wait)
    if kind == "unavailable" and headers.get("x-should-retry") == "false":
        kind = "rejected"
    limit = _LIMIT.search(said) if kind == "too_long" else None
    return Failure(
        kind, message, status, wait, int(limit[1]) if limit else None, str(fields.get("param") or "")
    )


def _kind(status: int | None, said: str, wait: float | None) -> FailureKind:
    if status == 402:
        return "quota" if wait is None else "rate_limit"
    if _QUOTA.search(said):
        return "quota"
    if _ANY_QUOTA in said:
        passing = wait is not None or _PASSING_QUOTA.search(said)
        return "rate_limit" if passing and not _LASTING_QUOTA.search(said) else "quota"
    if status in (401, 403) or _KEY.search(said):
        return "key"
    if status == 413 or _TOO_LONG.search(said):
        return "too_long"
    if status == 429 or re.search("rate_limit|slow_down", said):
        return "rate_limit"
    if status == 404:
        return "not_found"
    if status in (None, 200):
        return "rejected" if "invalid_request" in said else "unavailable"
    return "unavailable" if status in (408, 409) or (status or 0) >= 500 else "rejected"


def _wait(headers: Mapping[str, str], said: str) -> float | None:
    for name, scale in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        with contextlib.suppress(KeyError, ValueError):
            if math.isfinite(seconds := float(headers[name]) * scale):
                return max(0.0, seconds)
    with contextlib.suppress(KeyError, ValueError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    found = _TRY_AGAIN.search(said)
    return float(found[1]) * (0.001 if found[2] == "ms" else 1) if found else None
