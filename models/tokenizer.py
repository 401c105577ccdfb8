"""A local model's tokenizer, under either API of the tokenizers package.

transformers requires a version below 1, and sourcebook must install beside it.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Protocol

import tokenizers


class Encoding(Protocol):
    ids: list[int]
    type_ids: list[int]


Encode = Callable[[Sequence[str]], Encoding]


def load_tokenizer(file: Path, limit: int) -> Encode:
    """Encodes one text or a pair, cut to `limit` tokens. "[SEP]" in a text is text, not a separator."""
    package: Any = tokenizers
    tokenizer = package.Tokenizer.from_file(str(file))
    if not hasattr(package, "Truncation"):
        tokenizer.no_padding()
        tokenizer.enable_truncation(limit)
        tokenizer.encode_special_tokens = True
        return lambda texts: tokenizer.encode(*texts)
    tokenizer.padding = None
    tokenizer.truncation = package.Truncation(limit)
    compiled = tokenizer.compile()
    return lambda texts: compiled.encode(texts if len(texts) > 1 else texts[0], encode_special_tokens=True)
