"""A pydantic class as the smallest JSON schema that a strict provider accepts."""

import functools
import re
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from .exchange import ReplyFormat

# JSON Schema keywords to add, by property name: {"tasks": {"maxItems": 6}}.
Constraints = Mapping[str, Mapping[str, Any]]

_NEEDLESS = ("title", "default", "examples", "$defs", "discriminator")


@functools.lru_cache(maxsize=64)
def reply_format(shape: type[BaseModel]) -> ReplyFormat:
    full = shape.model_json_schema()
    definitions = full.get("$defs", {})
    strict, recursive = True, False

    def tidy(node: Any, within: tuple[str, ...]) -> Any:
        nonlocal strict, recursive
        if isinstance(node, list):
            return [tidy(each, within) for each in node]
        if not isinstance(node, dict):
            return node
        if "$ref" in node:
            name = node["$ref"].rpartition("/")[2]
            if name in within:
                recursive = True
                return {"$ref": node["$ref"]}
            beside = {key: value for key, value in node.items() if key != "$ref"}
            return tidy(definitions[name] | beside, (*within, name))
        tidied = {
            "anyOf" if key == "oneOf" else key: tidy(value, within)
            for key, value in node.items()
            if key not in (*_NEEDLESS, "properties")
        }
        if "properties" in node:
            tidied["properties"] = {name: tidy(each, within) for name, each in node["properties"].items()}
            tidied |= {"required": list(node["properties"]), "additionalProperties": False}
        elif node.get("type") == "object" or "prefixItems" in node or not tidied.keys() - {"description"}:
            strict = False  # strict mode has no way to say "any keys", "any value" or a tuple
        return tidied

    schema = tidy(full, ())
    if recursive:
        schema["$defs"] = {name: tidy(each, tuple(definitions)) for name, each in definitions.items()}
    return {"name": re.sub(r"[^a-zA-Z0-9_-]", "_", shape.__name__)[:64], "schema": schema, "strict": strict}


def constrained(form: ReplyFormat, constraints: Constraints) -> ReplyFormat:
    """A server that decodes by the schema then cannot run on, or choose what does not exist."""

    def visit(node: Any) -> Any:
        if isinstance(node, list):
            return [visit(each) for each in node]
        if not isinstance(node, dict):
            return node
        copy = {key: visit(value) for key, value in node.items()}
        if node.get("type") == "object" and "properties" in node:
            copy["properties"] = {
                name: {**each, **constraints.get(name, {})} for name, each in copy["properties"].items()
            }
        return copy

    return {**form, "schema": visit(form["schema"])}
