"""The few things that quote mode says in its own words."""

_PHRASES = {
    "hello": (
        "Hello. Ask a question about your documents, and I will answer with quotes from them.",
        "你好。请就你的文档提问，我会引用原文来回答。",
    ),
    "thanks": ("You are welcome.", "不客气。"),
    "goodbye": ("Goodbye.", "再见。"),
    "which_meaning": ("Which do you mean by “{term}”?", "“{term}”指的是哪一个？"),
    "which_subject": ("What subject is your question about?", "你想了解哪个主题？"),
    "every_meaning": ("Every meaning of “{term}” is covered.", "涵盖“{term}”的各种含义。"),
    "main_themes": ("What are the main themes of the documents?", "这些文档的主要主题是什么？"),
    "themes_assumed": ("The question is about the documents as a whole.", "问题针对全部文档。"),
    "comma": (", ", "、"),
    "closest": ("{part} (closest passages)", "{part}（最接近的内容）"),
    "closest_only": (
        "{part} (no passage clearly answers this; the closest are quoted)",
        "{part}（没有段落明确回答，仅引用了最接近的内容）",
    ),
    "cited": ("Every statement is an exact, cited quote.", "每句话都是注明出处的原文。"),
}


def phrase(key: str, language: str, **values: str) -> str:
    english, chinese = _PHRASES[key]
    return (chinese if language.startswith("zh") else english).format(**values)
