"""The public interface as data: each name with its parts, in the order in which a caller may give them."""

import argparse
import dataclasses
import inspect
import tempfile
from pathlib import Path

import sourcebook
from sourcebook.app.cli.parser import parser
from sourcebook.app.server.application import application
from sourcebook.app.server.workspace import Workspace
from sourcebook.executors.registry import BUILT_IN
from sourcebook.graph import build_graph, graph
from sourcebook.settings import Settings


def parameters(function):
    """`name` is required, `name=` optional, and `*name=` by keyword only."""
    stars = {"VAR_POSITIONAL": "...", "VAR_KEYWORD": "**", "KEYWORD_ONLY": "*"}
    return [
        stars.get(p.kind.name, "")
        + ("" if "VAR" in p.kind.name else p.name + "=" * (p.default is not p.empty))
        for p in inspect.signature(function).parameters.values()
    ]


def fields(kind):
    names = getattr(kind, "model_fields", None) or [field.name for field in dataclasses.fields(kind)]
    return [f"*{name}=" for name in names]


def interface():
    found = {
        "sourcebook": [f"*{name}=" for name in sourcebook.__all__],
        "build_graph": parameters(build_graph),
    }
    for name, member in vars(sourcebook.Sourcebook).items():
        if not name.startswith("_") or name in ("__init__", "__enter__", "__exit__"):
            found[f"Sourcebook.{name}"] = parameters(getattr(member, "fget", member))
    for name in ("Router", "Parallel", "Stop"):
        found[name] = parameters(getattr(sourcebook, name))
    for name in (
        "Citation",
        "Claim",
        "DocumentInfo",
        "Evidence",
        "Passage",
        "SyncResult",
        "Task",
        "Unread",
        "Verdict",
    ):
        found[name] = fields(getattr(sourcebook, name))
    found["TaskContext"] = [f for f in fields(sourcebook.TaskContext) if f in ("*query=", "*dependencies=")]
    found["TaskContext.search"] = parameters(sourcebook.TaskContext.search)
    found["settings"], found["task types"] = fields(Settings), [f"*{name}=" for name in BUILT_IN]
    found["graph input"] = [f"*{name}=" for name in graph.get_input_jsonschema()["properties"]]
    found["graph nodes"] = [f"*{name}=" for name in graph.nodes]  # checkpoints name them
    return found | commands() | routes()


def commands():
    [choices] = [
        action.choices for action in parser()._actions if isinstance(action, argparse._SubParsersAction)
    ]
    return {
        f"sourcebook {name}": [
            *(
                action.dest + "=" * (not action.required)
                for action in command._actions
                if not action.option_strings
            ),
            *(f"*{flag}=" for action in command._actions for flag in action.option_strings),
        ]
        for name, command in choices.items()
    }


def routes():
    with tempfile.TemporaryDirectory() as home, Workspace(Settings(home=Path(home))) as workspace:
        api = application(workspace, "127.0.0.1").openapi()
    found = {}
    for path, methods in api["paths"].items():
        for method, route in methods.items():
            body = str(route.get("requestBody"))
            schemas = [s for name, s in api["components"]["schemas"].items() if f"/{name}'" in body]
            names = {p["name"]: p.get("required") for p in route.get("parameters", [])}
            names |= {name: name in s.get("required", ()) for s in schemas for name in s["properties"]}
            found[f"{method.upper()} {path}"] = [
                f"*{name}{'' if needed else '='}" for name, needed in names.items()
            ]
    return found
