"""Routes for libraries: their documents, their passages, and checking a draft against them."""

from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Query, Response, UploadFile
from fastapi.concurrency import run_in_threadpool

from ...book import Sourcebook
from ...errors import NotFoundError, UsageError
from ...library import DocumentInfo
from ...settings import LibraryName
from .guard import UPLOAD_PATH
from .replies import JsonReply, StateError
from .schemas import Draft
from .uploads import Uploads
from .view import checked_draft
from .workspace import Here

MAX_PASSAGE_CHARS = 20_000
Offset = Annotated[int, Query(ge=0)]

router = APIRouter(tags=["Documents"])


@router.get("/libraries")
def list_libraries(here: Here) -> JsonReply:
    """The names of the home's libraries, and the one that requests use unless they name another."""
    return JsonReply({"libraries": here.library_names(), "default": here.settings.library})


@router.get(UPLOAD_PATH)
def list_documents(here: Here, library: LibraryName | None = None) -> JsonReply:
    """The `documents` of a library, and the files and pages that are `unread`, with the reason."""
    book = here.library(library)
    return JsonReply(
        {
            "documents": [info.model_dump(exclude={"path"}) for info in book.documents()],
            "unread": [fault.model_dump() for fault in book.unread()],
        }
    )


@router.post(UPLOAD_PATH)
async def upload_documents(
    here: Here, files: list[UploadFile], library: LibraryName | None = None
) -> JsonReply:
    """Store and index files, and list them as `added`, `updated`, `unchanged` or `failed`.

    A file replaces the earlier upload of its name. A library that does not exist is made.
    """
    name = library or here.settings.library

    def add() -> JsonReply:
        uploads = Uploads(here.library(name, create=True), here.settings.home, name)
        return JsonReply(uploads.add([(file.filename or "", file.file) for file in files]))

    async with here.heavy_work:
        return await run_in_threadpool(add)


@router.delete(UPLOAD_PATH, status_code=204)
def remove_document(here: Here, name: str, library: LibraryName | None = None) -> None:
    """Take a document out of the library. Only an uploaded file is also deleted from the disk."""
    Uploads(here.library(library), here.settings.home, library or here.settings.library).remove(name)


@router.get("/documents/passage")
def read_passage(
    here: Here,
    name: str,
    start: Offset = 0,
    end: Annotated[int | None, Query(ge=0)] = None,
    context: Annotated[int, Query(ge=0, le=MAX_PASSAGE_CHARS)] = 300,
    version: str | None = None,
    library: LibraryName | None = None,
) -> JsonReply:
    """A span of a document's `text`, with what comes `before` and `after` it.

    Give a citation's `version` to get 409, and not other text, if the document has changed since.
    """
    book = here.library(library)
    info = _document(book, name, version)
    text = book.text(info.document)
    end = min(len(text), start + MAX_PASSAGE_CHARS) if end is None else end
    if not start <= end <= len(text) or end - start > MAX_PASSAGE_CHARS:
        raise UsageError(
            f"A span lies within the document's {len(text):,} characters, "
            f"and is at most {MAX_PASSAGE_CHARS:,} long."
        )
    span = {
        "start": start,
        "end": end,
        "length": len(text),
        "before": text[max(0, start - context) : start],
        "text": text[start:end],
        "after": text[end : end + context],
    }
    return JsonReply(info.model_dump(include={"name", "title", "version"}) | span)


@router.get("/documents/page", response_class=Response, responses={200: {"content": {"image/png": {}}}})
async def draw_page(
    here: Here,
    name: str,
    page: Annotated[int, Query(ge=1)],
    start: Offset = 0,
    end: Offset = 0,
    version: str | None = None,
    library: LibraryName | None = None,
) -> Response:
    """A PDF's page as a picture, with the span from `start` to `end` highlighted."""

    def draw() -> bytes:
        from ...library.parsers.page_image import render_page

        book = here.library(library)
        info = _document(book, name, version, any_reading=True)
        if Path(info.path).suffix.lower() != ".pdf":
            raise UsageError(f"'{name}' is not a PDF file, so it has no pages to draw.")
        # A span of an earlier reading means nothing in today's text.
        quote = book.text(info.document)[start:end] if version in (None, info.version) else ""
        return render_page(Path(info.path), page, quote, here.settings.ocr)

    async with here.heavy_work:
        return Response(await run_in_threadpool(draw), media_type="image/png")


@router.get("/search")
def search(
    here: Here,
    query: str,
    k: Annotated[int, Query(ge=1, le=100)] = 5,
    mode: str = "auto",
    library: LibraryName | None = None,
) -> JsonReply:
    """The best `passages`, best first."""
    return JsonReply({"passages": [p.model_dump() for p in here.library(library).search(query, k, mode)]})


@router.post("/verify")
async def check_a_draft(here: Here, draft: Draft) -> JsonReply:
    """Check text written elsewhere against a library: its `claims`, and their `layout` for a page."""

    def check() -> JsonReply:
        book = here.library(draft.library)
        claims = book.verify(draft.text)
        return JsonReply({"claims": [c.model_dump() for c in claims], "layout": checked_draft(claims, book)})

    async with here.heavy_work:
        return await run_in_threadpool(check)


def _document(book: Sourcebook, name: str, version: str | None, any_reading: bool = False) -> DocumentInfo:
    """By its listed name alone. The library would also take a path, and a request may not give one."""
    info = next((info for info in book.documents() if info.name == name), None)
    if info is None:
        raise NotFoundError(f"No document '{name}' is in the library.")
    if version not in (None, info.version, *(info.earlier_versions if any_reading else ())):
        raise StateError(f"'{name}' has changed since it was cited.")
    return info
