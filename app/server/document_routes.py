"""Routes for a library's documents and passages, and for checking a draft against them."""

from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Query, Response, UploadFile
from fastapi.concurrency import run_in_threadpool

from ...book import Sourcebook
from ...errors import NotFoundError, ReadError, UsageError
from ...library import DocumentInfo
from ...library.indexing import version_of
from ...library.parsers import read_bytes
from ...settings import LibraryName
from .guard import DRAFT_PATH, UPLOAD_PATH
from .replies import JsonReply, StateError
from .schemas import MAX_DRAFT_CHARS, Draft, RefusedFile
from .uploads import OnConflict
from .view import checked_draft
from .workspace import Here

MAX_PASSAGE_CHARS = 20_000
Offset = Annotated[int, Query(ge=0)]

router = APIRouter(tags=["Documents"])


@router.get(UPLOAD_PATH)
def list_documents(here: Here, library: LibraryName | None = None) -> JsonReply:
    """The `documents` of a library, and the files and pages that are `unread`, with the reason."""
    if here.is_only_named(library):
        return JsonReply({"documents": [], "unread": []})
    return JsonReply(here.uploads(library).listing())


@router.post(UPLOAD_PATH)
async def upload_documents(
    here: Here,
    files: list[UploadFile],
    library: LibraryName | None = None,
    on_conflict: OnConflict = "replace",
    replaces: Annotated[str | None, Query(description="The document that the one file replaces.")] = None,
) -> JsonReply:
    """Store and index files, and list them as `added`, `updated`, `unchanged` or `failed`.

    A file replaces the earlier upload of its name, unless it cannot be read. With `on_conflict=ask`, one that
    may be a new copy of a document is not stored, and is listed in `conflicts`. A missing library is made.
    """
    sent = [(file.filename or "", file.file) for file in files]
    async with here.heavy_work:
        uploads = await run_in_threadpool(here.uploads, library, create=True)
        return JsonReply(await run_in_threadpool(uploads.add, sent, on_conflict, replaces))


@router.post("/documents/refused")
def record_a_refused_file(here: Here, file: RefusedFile, library: LibraryName | None = None) -> JsonReply:
    """List a file that is too large, or of a type that cannot be read, as `unread`. Reports then name it."""
    return JsonReply(here.uploads(library, create=True).refuse(file.name, file.size))


@router.delete(UPLOAD_PATH, status_code=204)
def remove_document(
    here: Here, name: str, library: LibraryName | None = None, whole_file: bool = False
) -> None:
    """Take a document out of the library. Only an uploaded file is also deleted from the disk."""
    here.uploads(library).remove(name, whole_file)


@router.delete("/documents/folder", status_code=204)
def remove_folder(here: Here, name: str, library: LibraryName | None = None) -> None:
    """The same for all the documents in a `folder` of the listing."""
    here.uploads(library).remove_folder(name)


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
async def draw_a_page(
    here: Here,
    name: str,
    page: Annotated[int, Query(ge=1)],
    start: Offset = 0,
    end: Offset = 0,
    version: str | None = None,
    library: LibraryName | None = None,
) -> Response:
    """A PDF's page as a picture, with the span from `start` to `end` highlighted.

    The header `Highlight-Band` gives the highlight's top and bottom, as shares of the height. If the span may
    go on overleaf, `Highlight-Rest` is the `start` to ask the next page for.
    """

    def draw() -> Response:
        from ...library.parsers.page_image import draw_page

        book = here.library(library)
        info = _document(book, name, version, any_reading=True)
        if Path(info.path).suffix.lower() != ".pdf":
            raise UsageError(f"'{name}' is not a PDF file, so it has no pages to draw.")
        # A span of an earlier reading means nothing in today's text.
        quote = book.text(info.document)[start:end] if version in (None, info.version) else ""
        png, band, rest = draw_page(Path(info.path), page, quote, here.settings.ocr)
        headers = {"Highlight-Band": f"{band[0]:.4f} {band[1]:.4f}"} if band else {}
        headers |= {} if rest is None else {"Highlight-Rest": str(start + rest)}
        return Response(png, media_type="image/png", headers=headers)

    async with here.heavy_work:
        return await run_in_threadpool(draw)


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
        own = _document(book, draft.apart_from, None).document if draft.apart_from else None
        claims = book.verify(draft.text, apart_from=own)
        return JsonReply({"claims": [c.model_dump() for c in claims], "layout": checked_draft(claims, book)})

    async with here.heavy_work:
        return await run_in_threadpool(check)


@router.post(DRAFT_PATH)
async def read_a_draft(here: Here, file: UploadFile, library: LibraryName | None = None) -> JsonReply:
    """A file's `text`, to send to `/verify`. It is not stored. `same_as` names its copy in the library."""

    def read() -> JsonReply:
        try:
            document = read_bytes(file.file.read(), Path(file.filename or "").suffix or ".txt", here.settings)
        except ReadError as error:
            raise ReadError(f"Cannot read {file.filename}: {error}.") from error
        if len(document.text) > MAX_DRAFT_CHARS:
            raise UsageError(f"A draft may have {MAX_DRAFT_CHARS:,} characters. Check this one in parts.")
        version = version_of(document)
        copies = (info.name for info in here.library(library).documents() if info.version == version)
        unread = [f"page {page}: {cause}" if page else cause for page, cause in document.problems]
        return JsonReply({"text": document.text, "same_as": next(copies, None), "unread": unread})

    async with here.heavy_work:
        return await run_in_threadpool(read)


def _document(book: Sourcebook, name: str, version: str | None, any_reading: bool = False) -> DocumentInfo:
    """By its listed name alone. The library would also take a path, and a request may not give one."""
    info = next((info for info in book.documents() if info.name == name), None)
    if info is None:
        raise NotFoundError(f"No document '{name}' is in the library.")
    if version not in (None, info.version, *(info.earlier_versions if any_reading else ())):
        raise StateError(f"'{name}' has changed since it was cited.")
    return info
