"""Builders of small sample files. Each returns the file's bytes."""

import io
import textwrap
import zipfile
import zlib

from PIL import Image, ImageDraw, ImageFont

from sourcebook.library.parsers import read_bytes
from sourcebook.settings import Settings

WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
_RELATION = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def read(data, suffix, **settings):
    return read_bytes(data.encode() if isinstance(data, str) else data, suffix, Settings(**settings))


def lines(text, x=72, y=120, width=90):
    """Wrapped lines for `pdf`."""
    return [(x, y + 13 * index, line) for index, line in enumerate(textwrap.wrap(text, width))]


def picture(text):
    image = Image.new("L", (740, 740), 255)  # OCR would enlarge a smaller one
    ImageDraw.Draw(image).text((40, 80), text, font=ImageFont.load_default(34), fill=0)
    return image


def pdf(*pages, trailer=""):
    """A page is a string, a picture, None (damaged), or a list.

    The list holds (x, y down, text[, size[, bold]]), and strings of drawing operators.
    """
    font = "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica%s /Encoding /WinAnsiEncoding >>"
    objects = [b"<< /Type /Catalog /Pages 2 0 R >>", b"", (font % "").encode(), (font % "-Bold").encode()]
    kids = []

    def add(body, stream=None):
        tail = b"" if stream is None else b" /Length %d >>\nstream\n%s\nendstream" % (len(stream), stream)
        objects.append(body.encode() + tail)
        return f"{len(objects)} 0 R"

    for page in pages:
        resources, box = "/Font << /F0 3 0 R /F1 4 0 R >>", "612 792"
        if page is None:
            kids.append("999 0 R")
            continue
        if isinstance(page, Image.Image):
            form = f"/Width {page.width} /Height {page.height} /ColorSpace /DeviceGray /BitsPerComponent 8"
            image = add(f"<< /Subtype /Image {form} /Filter /FlateDecode", zlib.compress(page.tobytes()))
            resources, box, drawing = f"/XObject << /I {image} >>", "266 266", "266 0 0 266 0 0 cm /I Do"
        else:
            items = lines(page) if isinstance(page, str) else page
            drawing = "\n".join(item if isinstance(item, str) else _text(*item) for item in items)
        content = add("<<", drawing.encode())
        body = f"/MediaBox [0 0 {box}] /Resources << {resources} >> /Contents {content}"
        kids.append(add(f"<< /Type /Page /Parent 2 0 R {body} >>"))
    objects[1] = f"<< /Type /Pages /Kids [{' '.join(kids)}] /Count {len(kids)} >>".encode()
    data, table = b"%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += f"{len(data):010} 00000 n \n"
        data += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    end = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R {trailer} >>\nstartxref\n{len(data)}\n%%EOF"
    return data + (table + end).encode()


def _text(x, y, text, size=10, bold=False):
    return f"BT /F{int(bold)} {size} Tf {x} {792 - y} Td <{text.encode('cp1252').hex()}> Tj ET"


def encrypted_pdf():
    keys = f"/O <{'ab' * 32}> /U <{'cd' * 32}>"
    return pdf("Secret.", trailer=f"/ID [<00> <00>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 {keys} >>")


def zipped(parts):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return output.getvalue()


def _relations(targets):
    links = (
        f'<Relationship Id="{kind}" Type="{_RELATION}/{kind}" Target="{to}"/>' for kind, to in targets.items()
    )
    return f"<Relationships>{''.join(links)}</Relationships>"


def docx(body, **parts):
    """`body` and each part (footnotes, numbering, styles) are WordprocessingML."""
    return zipped(
        {
            "_rels/.rels": _relations({"officeDocument": "word/document.xml"}),
            "word/_rels/document.xml.rels": _relations({kind: f"{kind}.xml" for kind in parts}),
            "word/document.xml": f"<w:document {WORD}><w:body>{body}</w:body></w:document>",
            **{f"word/{kind}.xml": f"<w:{kind} {WORD}>{xml}</w:{kind}>" for kind, xml in parts.items()},
        }
    )


def saved(document):
    output = io.BytesIO()
    document.save(output)
    return output.getvalue()


def epub(*chapters):
    numbers = range(len(chapters))
    items = "".join(f'<item id="c{n}" href="c{n}.xhtml"/>' for n in numbers)
    spine = "".join(f'<itemref idref="c{n}"/>' for n in numbers)
    return zipped(
        {
            "META-INF/container.xml": '<container><rootfile full-path="book/p.opf"/></container>',
            "book/p.opf": f"<package><title>Handbook</title>{items}{spine}</package>",
            **{f"book/c{n}.xhtml": text for n, text in enumerate(chapters) if text},
        }
    )
