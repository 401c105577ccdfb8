"""Every command and flag."""

import argparse
from collections.abc import Sequence
from typing import Any, NoReturn

from ...errors import UsageError

_EXAMPLE = """example:
  sourcebook ask "How do appeals work?" --docs policies/

exit codes: 0 done, 1 failed, 2 wrong usage, 3 waiting for you,
            4 partial, no evidence, unsupported claims or out of date"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See `{self.prog} --help`.")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(f"sourcebook {version('sourcebook')}")
        parser.exit()


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    """`--docs` takes many paths, so in `--docs a.md b.md QUESTION` it has also taken the question."""
    args = parser().parse_args(arguments)
    for name in ("question", "draft"):
        if vars(args).get(name, "") is None:
            groups = [group for group in args.docs or () if len(group) > 1]
            if not groups:
                raise UsageError(f"the following arguments are required: {name}. See `sourcebook --help`.")
            setattr(args, name, groups[-1].pop())
    if vars(args).get("docs"):
        args.docs = [path for group in args.docs for path in group]
    return args


def _add_docs(sub: argparse.ArgumentParser, help: str) -> None:
    sub.add_argument("--docs", action="append", nargs="+", metavar="PATH", help=help)


def parser() -> argparse.ArgumentParser:
    top = _Parser(
        prog="sourcebook",
        description="Planned, researched reports on your own documents, with every sentence cited.",
        epilog=_EXAMPLE,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    top.add_argument("--version", action=_Version, nargs=0, help="print the version")
    commands = top.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(name: str, handler: str, summary: str, json: bool = True) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        sub.set_defaults(handler=handler)
        sub.add_argument("--home", help="folder for libraries and threads (default: .sourcebook)")
        sub.add_argument("--library", help="the library to use (default: default)")
        sub.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="any setting")
        if json:
            sub.add_argument("--json", action="store_true", help="print the result as JSON")
        return sub

    ask = _with_run_flags(command("ask", "asking:ask", "answer a question with a cited report"))
    ask.add_argument("question", nargs="?")
    _add_docs(ask, "files, folders or URLs to answer from")
    ask.add_argument("--type", choices=["auto", "short_answer", "long_document"], help="the report's kind")
    ask.add_argument("--thread", metavar="ID", help="ask on this conversation")
    ask.add_argument("--assume", action="append", metavar="TEXT", help="assume this, and ask nothing")
    ask.add_argument("--approve", action="store_true", help="show the plan and its cost first")
    ask.add_argument("--web", action="store_true", help="search the web too")
    ask.add_argument("--plan", metavar="FILE", help="a JSON list of tasks to run")
    ask.add_argument("--outline", metavar="FILE", help="the report's headings, one a line")
    ask.add_argument("--effort", help="quick, standard or thorough: how much a model reads")
    ask.add_argument("--words", help="the report's length")
    ask.add_argument("--language", help="the report's language (default: the question's)")

    review = _with_run_flags(
        command("review", "reviewing:review", "put the same questions to every document")
    )
    _add_docs(review, "files or folders to review")
    review.add_argument(
        "--column", action="append", default=[], metavar="TEXT", help="a question, a field or a statement"
    )
    review.add_argument(
        "--columns", action="append", default=[], metavar="FILE", help="a checklist: text, CSV or Excel"
    )
    review.add_argument("--thread", metavar="ID", help="use this thread's finished cells and corrections")
    review.add_argument("--approve", action="store_true", help="show the estimated cost first")
    review.add_argument("--language", help="of the table's fixed words (default: the columns')")

    correct = command("correct", "reviewing:correct", "set or confirm a cell of a review")
    correct.add_argument("thread")
    correct.add_argument("document", help="the row's name")
    correct.add_argument("column", help="its question, or its index from 0")
    said = correct.add_mutually_exclusive_group()
    said.add_argument("--value", metavar="TEXT", help="with none, the cell is confirmed as it is")
    said.add_argument("--not-found", action="store_true", help="the document is silent")
    said.add_argument("--undo", action="store_true", help="take back the cell's last correction")
    correct.add_argument("--quote", metavar="TEXT", help="the document's own words, to cite instead")
    correct.add_argument("--run", metavar="ID", help="a run other than the latest review")

    resume = _with_run_flags(command("resume", "asking:resume", "go on with a paused or interrupted thread"))
    resume.add_argument("thread")
    resume.add_argument(
        "--answer", metavar="TEXT", help="a clarification, accept, reject, or an edit as JSON"
    )

    refresh = _with_run_flags(
        command("refresh", "asking:refresh", "bring a report up to date with its sources")
    )
    refresh.add_argument("thread")
    refresh.add_argument("--run", metavar="ID", help="a run other than the latest")
    refresh.add_argument("--check", action="store_true", help="only report; exit with 4 if it is out of date")

    add = command("add", "documents:add", "sync files and folders into the library")
    add.add_argument("paths", nargs="*", metavar="PATH", help="with none, sync all that were added before")
    add.add_argument("--no-vectors", action="store_true", help="words and links only; a later add embeds")
    command("remove", "documents:remove", "take documents out of the library").add_argument(
        "paths", nargs="+", metavar="PATH"
    )
    command("docs", "documents:docs", "list the library's documents")
    libraries = command("libraries", "documents:libraries", "list, rename or delete the home's libraries")
    change = libraries.add_mutually_exclusive_group()
    change.add_argument("--rename", nargs=2, metavar=("OLD", "NEW"))
    change.add_argument("--delete", metavar="NAME", help="erase its index and its uploads")

    search = command("search", "documents:search", "find passages")
    search.add_argument("query")
    search.add_argument("-k", type=int, default=5, help="how many (default: 5)")
    search.add_argument(
        "--mode", default="auto", choices=["auto", "naive", "hybrid", "local", "global", "chain", "words"]
    )

    verify = command("verify", "documents:verify", "check a Markdown or Word draft against the library")
    _with_model_flags(verify).add_argument("draft", nargs="?")
    _add_docs(verify, "files or folders to check against")

    command("runs", "history:runs", "list runs, newest first").add_argument("thread", nargs="?")
    _with_version_flags(command("show", "history:show", "print a thread's report"))
    export = _with_version_flags(
        command("export", "history:export", "write a thread's report to a file", json=False)
    )
    export.add_argument(
        "-o", "--output", metavar="FILE", required=True, help=".md .json .csv .docx .pdf .html .xlsx"
    )
    command("delete", "history:delete", "erase a thread and all that it stored").add_argument("thread")

    memory = command("memory", "history:memory", "list, add or erase what is remembered across threads")
    action = memory.add_mutually_exclusive_group()
    action.add_argument("--add", metavar="NOTE")
    action.add_argument("--forget", metavar="ID")
    action.add_argument("--forget-all", action="store_true")

    serve = _with_model_flags(command("serve", "serving:serve", "serve the web page and the API", json=False))
    serve.add_argument("--host", default="127.0.0.1")
    serve.add_argument("--port", type=int, default=8000)
    _with_model_flags(
        command("mcp", "serving:mcp", "serve search, ask, review and verify over MCP", json=False)
    )
    doctor = _with_model_flags(command("doctor", "doctor:doctor", "try the models and the library"))
    doctor.add_argument("--fetch", action="store_true", help="prepare the local models for use offline")
    return top


def _with_model_flags(sub: argparse.ArgumentParser) -> argparse.ArgumentParser:
    sub.add_argument("--model", metavar="NAME", help="a chat model, such as openai:gpt-5.4-mini")
    sub.add_argument("--base-url", metavar="URL", help="its OpenAI-compatible server")
    return sub


def _with_run_flags(sub: argparse.ArgumentParser) -> argparse.ArgumentParser:
    _with_model_flags(sub)
    sub.add_argument("--max-cost", metavar="USD", help="stop researching before this is spent")
    sub.add_argument("--max-run-tokens", metavar="N", help="the same, in tokens")
    sub.add_argument("--timeout", metavar="SECONDS", help="the same, in time")
    sub.add_argument(
        "-o", "--output", metavar="FILE", help="write it as .md .json .csv .docx .pdf .html or .xlsx"
    )
    return sub


def _with_version_flags(sub: argparse.ArgumentParser) -> argparse.ArgumentParser:
    sub.add_argument("thread")
    sub.add_argument("--run", metavar="ID", help="a run other than the latest")
    sub.add_argument("--version", type=int, help="a version before the last refresh or edit")
    return sub
