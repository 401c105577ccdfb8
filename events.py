"""What a node tells of its work, on the graph's `custom` stream."""

from typing import Any

from langgraph.config import get_stream_writer


def emit(kind: str, /, **data: Any) -> None:
    get_stream_writer()({"type": kind, "data": data})


def think(node: str, message: str, /, **data: Any) -> None:
    emit("thinking_step", node=node, message=message, **data)
