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

Kind = Literal[
    "key", "quota", "not_found", "rate_limit", "unavailable", "timeout", "dropped", "too_long", "rejected"
]

_QUOTA = re.compile(
    r"insufficient[_ ](quota|balance|credits|funds)|credit[_ ]balance|exceeded your current quota"
    r"|billing_(hard_limit|not_active)"
)
_KEY = re.compile(r"invalid[_ ](x-)?api[_ -]key|incorrect api key|authentication_error|api key not valid")
_TOO_LONG = re.compile(
    r"context[_ ](length|size|window)|(prompt|input) is too long|request too large|too many (input )?tokens"
    r"|input token count|maximum model length"
)
_LIMIT = re.compile(
    r"(?:n_ctx\W+|context (?:length|size|window)(?: is| of)?(?: only)?\W+|\blimit\W+|tokens > )(\d{3,})"
)
_TRY_AGAIN = re.compile(r"try again in (\d+(?:\.\d+)?) ?(ms|s)")
_KEY_SHAPED = re.compile(r"\b(?:sk|tvly|gsk|xai)[-_][\w*.-]{6,}|(?<=Bearer )[\w*.-]{8,}")
# The words by which providers name a feature that they refuse.
_FEATURE_WORDS = {
    "temperature": ("temperature",),
    "max_tokens": ("max_tokens",),
    "max_completion_tokens": ("max_completion_tokens",),
    "tool_choice": ("tool_choice", "tool choice", "tools", "function call", "tool use"),
    "json_schema": ("response_format", "response format", "schema", "structured output", "grammar"),
    "json_object": ("response_format", "response format", "json_object", "json mode"),
    "system": ("'system'", "system role", "system message", "developer instruction"),
}
_OUTPUT_LIMIT = re.compile(r"(?:at most|less than or equal to|<=|\[1,|tokens: \d+ >)\W*(\d{3,})")


@dataclass
class Fault:
    kind: Kind
    message: str
    status: int | None = None
    wait: float | None = None  # seconds, when the provider says
    limit: int | None = None  # the context size, when the provider says
    param: str = ""
    sent: bool = True  # false if it failed before any request was made

    def refused_feature(self, used: Iterable[str]) -> str | None:
        """The feature, of those the request used, that this fault complains of."""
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
        about_room = self.kind == "rejected" and re.search("max_(completion_)?tokens", self.message)
        found = _OUTPUT_LIMIT.search(self.message) if about_room else None
        return int(found[1]) if found else None


def classify(status: int | None, body: Any, headers: Mapping[str, str]) -> Fault:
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
    said = json.dumps(fields, default=str, ensure_ascii=False)[:4000].lower()
    wait = _wait(headers, said)
    kind = _kind(status, said, wait)
    if kind == "unavailable" and headers.get("x-should-retry") == "false":
        kind = "rejected"
    limit = _LIMIT.search(said) if kind == "too_long" else None
    return Fault(
        kind, message, status, wait, int(limit[1]) if limit else None, str(fields.get("param") or "")
    )


def _kind(status: int | None, said: str, wait: float | None) -> Kind:
    if status == 402:
        return "quota" if wait is None else "rate_limit"
    if _QUOTA.search(said):
        return "quota"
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


def without_secrets(text: str, secrets: Iterable[str]) -> str:
    for secret in secrets:
        # A local server takes any key, and one such as "anything" is an ordinary word too.
        if len(secret) >= 16 or (len(secret) >= 6 and not secret.isalpha()):
            text = text.replace(secret, "[key]")
    return text


def plain_line(text: str, secrets: Iterable[str] = ()) -> str:
    """Somebody else's error as one short line with no key in it, whole or in part."""
    line = " ".join(_KEY_SHAPED.sub("[key]", without_secrets(text, secrets)[:2000]).split())
    return line[:300].rstrip(".") + ("…" if len(line) > 300 else "")
