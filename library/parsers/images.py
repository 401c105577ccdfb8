"""Scans saved as pictures. Each frame of a TIFF is a page."""

import io

from PIL import Image, ImageOps

from ...errors import MissingExtraError, ReadError
from ...settings import Settings
from .document import Content, check_pages
from .ocr import recognise
from .pdf_blocks import content_of

_MOST_PIXELS = 80_000_000
_PAGE_HEIGHT = 800  # points


def read_image(data: bytes, settings: Settings) -> Content:
    if not settings.ocr:
        raise ReadError("it is a picture, and the ocr setting is off")
    pages = {}
    try:
        with Image.open(io.BytesIO(data), formats=["PNG", "JPEG", "TIFF"]) as image:
            count = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
            check_pages(count, settings)
            for index in range(count):
                image.seek(index)
                if image.width * image.height > _MOST_PIXELS:
                    raise Image.DecompressionBombError
                shown = ImageOps.exif_transpose(image).convert("RGBA")
                picture = Image.alpha_composite(Image.new("RGBA", shown.size, "white"), shown).convert("RGB")
                pages[index + 1] = recognise(picture, picture.height / _PAGE_HEIGHT)
    except Image.DecompressionBombError as error:
        raise ReadError(f"it has more than {_MOST_PIXELS:,} pixels") from error
    except MissingExtraError as error:
        raise ReadError(f"it is a picture. {error}") from error
    except OSError as error:
        raise ReadError("it is damaged, or not a picture") from error
    empty = [number for number, page in pages.items() if not page.runs]
    content = content_of(pages)
    content.problems = [(number, "OCR found no text in it") for number in empty]
    return content
