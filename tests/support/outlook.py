"""A builder of Outlook .msg files."""

import struct

_END, _FREE = 0xFFFFFFFE, 0xFFFFFFFF


def properties(values, numbers=None, header=32):
    """Streams for text and bytes by property id, and the stream of 64-bit times."""
    streams = {
        f"__substg1.0_{key:04X}{'001F' if isinstance(value, str) else '0102'}": (
            value.encode("utf-16-le") if isinstance(value, str) else value
        )
        for key, value in values.items()
    }
    fixed = b"".join(struct.pack("<2HIQ", 0x40, key, 6, value) for key, value in (numbers or {}).items())
    return streams | {"__properties_version1.0": bytes(header) + fixed}


def compound_file(tree):
    """A dict is a folder, and bytes are a stream of under 4,096."""
    entries, small, small_links = [], bytearray(), []

    def add(name, value, kind=1):
        entry = {"name": name, "kind": kind, "next": _FREE, "child": _FREE, "start": _END, "size": 0}
        entries.append(entry)
        if isinstance(value, bytes):
            entry.update(kind=2, start=len(small_links), size=len(value))
            small_links.extend(_chain(len(small_links), -(-len(value) // 64)))
            small.extend(value + bytes(-len(value) % 64))
            return entry
        previous = None
        for child, inner in value.items():
            (previous or entry)["next" if previous else "child"] = len(entries)
            previous = add(child, inner)
        return entry

    add("Root Entry", tree, 5).update(start=1, size=len(small))
    directory = b"".join(
        struct.pack(
            "<64sHBB3I36xIQ",
            *(e["name"].encode("utf-16-le"), 2 * len(e["name"]) + 2, e["kind"], 1),
            *(_FREE, e["next"], e["child"], e["start"], e["size"]),
        )
        for e in entries
    )
    links, body, starts = [0xFFFFFFFD], b"", []
    for part in (bytes(small), struct.pack(f"<{len(small_links)}I", *small_links), directory):
        starts.append(len(links))
        links += _chain(len(links), -(-len(part) // 512))
        body += part + bytes(-len(part) % 512)
    header = struct.pack(
        "<8s16x5H10x8I",
        *(bytes.fromhex("d0cf11e0a1b11ae1"), 62, 3, 0xFFFE, 9, 6),
        *(1, starts[2], 0, 4096, starts[1], starts[2] - starts[1], _END, 0),
    )
    table = struct.pack(f"<{len(links)}I", *links)
    return (header + bytes(4)).ljust(512, b"\xff") + table.ljust(512, b"\xff") + body


def _chain(first, count):
    return [*range(first + 1, first + count), _END]
