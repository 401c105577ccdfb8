"""Tags in prompts: keeping them out of the text that goes in, and out of the reply that comes back."""

import re
from dataclasses import dataclass

from ...models.gateway import Prompt

_TAG_START = re.compile(r"<(?=\s*/?\s*[A-Za-z_|])")
_ATTRIBUTES = r"""(?:\s+[\w-]+=(?:"[^"<>]*"|'[^'<>]*'|[^\s<>]+))*"""
_TAG = re.compile(rf"[<‹](?P<rest>/?(?P<name>[A-Za-z_][\w-]*){_ATTRIBUTES}\s*/?>)|<\|\w+\|>")
_CITATION = re.compile(r"E\d+")
_LEADING_KEY = re.compile(r"^[-* ]*\[?(E\d+)\]?: +(.+)$", re.MULTILINE)
# Fields that hold no part of an answer, so a copy of one goes with its content.
_ECHO = re.compile(
    r"<(question|language|words|assumptions|preferences|instructions|so_far|change)>[^<]*</\1>"
)


def as_text(text: str) -> str:
    """A user's or a document's text, in which nothing can pass for one of the prompt's tags."""
    return _TAG_START.sub("‹", text)


def tagged(name: str, text: str, attributes: str = "") -> str:
    return f"<{name}{attributes}>{as_text(text)}</{name}>"


@dataclass
class TaggedPrompt(Prompt):
    def clean(self, reply: str) -> str:
        """A small model copies tags and invents its own. Only those that it was given as text stay."""
        if self.reminder:
            reply = self._as_cited_prose(reply.replace(self.reminder, ""))
        if ">" not in reply:
            return reply
        given = "\n".join([self.user, *self.evidence])

        def replacement(tag: re.Match[str]) -> str:
            if tag["rest"] and f"‹{tag['rest']}" in given:
                return f"<{tag['rest']}"
            if _CITATION.fullmatch(tag["name"] or "") and not tag["rest"].startswith("/"):
                return f"[{tag['name']}]"
            # Words that only the tag kept apart must stay apart.
            around = tag.string[tag.start() - 1 : tag.start()], tag.string[tag.end() : tag.end() + 1]
            return " " if around[0].strip() and around[1].isalnum() else ""

        return _TAG.sub(replacement, _ECHO.sub("", reply)).strip()

    def _as_cited_prose(self, reply: str) -> str:
        """A small model may repeat the question, and put each key before its sentence."""
        first, _, rest = reply.strip().partition("\n")
        if rest and f"<question>{first.strip()}</question>" in self.user:
            reply = rest
        return _LEADING_KEY.sub(r"- \2 [\1]", reply)
