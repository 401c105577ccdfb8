"""Token counts without a tokenizer, so that nothing is downloaded."""

import re

# What common tokenizers keep together: a short word or a part of a long one, up to three digits, a few
# marks, a line break or an indent. Alphabets other than Latin split finer, and Chinese by the character.
_TOKEN = re.compile(r"[A-Za-z]{1,8}|[0-9]{1,3}|[!-/:-@\[-`{-~]{1,2}|[\u0370-\u06ff]{1,2}|\s{2,16}|\n|\S")


def count_tokens(text: str) -> int:
    """An estimate that errs a little on the high side."""
    return _TOKEN.subn("", text)[1]
