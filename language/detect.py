"""Which language a text is in, and the code for a language's name."""

import re
import unicodedata

_NAMES = {
    "en": "english eng 英文 英语 英語",
    "zh": "chinese mandarin zho chi cn 中文 汉语 漢語 简体中文 繁體中文 繁体中文 普通话",
    "ja": "japanese jpn jp 日本語 日语 日文",
    "de": "german deutsch deu ger",
    "fr": "french français francais fra fre",
    "es": "spanish español espanol castellano spa",
    "pt": "portuguese português portugues por",
    "it": "italian italiano ita",
}
_CODES = {name: code for code, names in _NAMES.items() for name in [code, *names.split()]}

# Function words. One that several languages share counts for each, so the others decide.
_COMMON = {
    "en": """the of and to in is are was were what which who whom whose when where why how does do did for
        with from that this these those a an on at by as it its be been has have had can must may should
        about not no or if we i you me my our they their there much many write hello thanks please""",
    "de": """der die das den dem des ein eine einen einem einer und ist sind war wird werden wurde was wer wie
        wo wann warum welche welcher welches welchen viel viele nicht mit von für auf im in an am zu zum zur
        bei nach über gibt es ich wir sie darf muss kann hat haben oder sich gilt gelten lange bitte danke
        hallo guten schreibe erkläre fasse zusammen vergleiche""",
    "fr": """le la les un une des du de et est sont que qui quoi quel quelle quels quelles comment pourquoi
        quand où combien dans pour sur avec par pas ne ce cette ces au aux en il elle je nous vous on a à
        ou se peut doit faut qu' l' d' c' n' j' s' bonjour merci rédige résume explique entre""",
    "es": """el la los las un una de del y es son que qué quién quiénes cuál cuáles cómo cuándo dónde cuánto
        cuánta cuántos cuántas cual cuando donde cuanto por para con en se no a al lo su sus hay está están
        puede debe tiene sobre entre como o hola gracias escribe explica""",
    "pt": """o a os as um uma de do da dos das e é são que quem qual quais como quando onde quanto quanta
        quantos quantas por para com em no na nos nas se não ao à há está estão pode deve tem sobre entre
        ou olá obrigado obrigada você escreva explique foi pelo pela""",
    "it": """il lo la i gli le un una di del della dei delle degli dell' e è sono che chi cosa quale quali
        qual come quando dove quanto quanta quanti quante perché per con in nel nella non si a al alla da
        sul sulla su tra può deve ha l' c' cos' ciao grazie buongiorno scrivi spiega riassumi""",
}
_WORDS = {code: frozenset(words.split()) for code, words in _COMMON.items()}
_LETTERS = {"de": "äöüß", "fr": "àâçèéêëîôùûœ", "es": "áéíñóú¿¡", "pt": "àáâãçéêíóôõú", "it": "àèéìòù"}
_WORD = re.compile(r"[¿¡]|[A-Za-zÀ-ÖØ-öø-ɏ]+(?:'(?=\w\w))?")
_HAN = re.compile("[\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff]")
_KANA = re.compile("[\u3041-\u3096\u30a1-\u30fa]")
_EAST_ASIAN_GRAMMAR = re.compile("[的是吗嗎呢了和与與么麼哪谁誰请請怎何のはをがにと。]")
_LATIN = re.compile("[A-Za-z]")
_OTHER_LATIN = re.compile("[åæøðþ\u0100-\u0151\u0154-\u024f\u1e00-\u1eff]")
_OTHER_SCRIPT = re.compile("[\u0370-\u1cff\uac00-\ud7af]")
_PROSE_WORDS = 25
_SAMPLE = 4000  # characters; more do not change the answer


def language_of(text: str) -> str:
    """An ISO 639 code. English when unsure."""
    text = unicodedata.normalize("NFKC", text[:_SAMPLE]).replace("’", "'").strip()
    words = _WORD.findall(text)
    scores = {code: _score(code, words) for code in _WORDS}
    han, kana = len(_HAN.findall(text)), len(_KANA.findall(text))
    if han + kana and _is_east_asian(text, han + kana, words, max(scores.values())):
        return "ja" if kana * 8 > han else "zh"
    best, second = sorted(scores, key=scores.__getitem__, reverse=True)[:2]
    if _needs_identifier(text, words, scores):
        import py3langid  # it takes 80 MB, which English never needs

        return str(py3langid.classify(text)[0])
    # One foreign word may be part of a name ("Rio de Janeiro population"), unless it is all there is.
    return best if scores[best] >= min(2, len(words)) and scores[best] > scores[second] else "en"


def _needs_identifier(text: str, words: list[str], scores: dict[str, int]) -> bool:
    """Whether it may be in a language whose function words are not listed here."""
    if len(_OTHER_SCRIPT.findall(text)) > len(_LATIN.findall(text)) / 2:
        return True
    lower = [word for word in words if word.islower()]
    if len(lower) >= _PROSE_WORDS:
        return scores["en"] < max(scores.values()) or scores["en"] < len(lower) / 12
    return scores["en"] < 2 and any(_OTHER_LATIN.search(word) for word in lower)


def _score(code: str, words: list[str]) -> int:
    """Function words and accented words, but not those of names."""
    plain = [word for word in words if word.islower() or word in "¿¡"]
    first, second, *_ = [*(word for word in words if word not in "¿¡"), "", ""]
    # "Los Angeles" opens with a name. In German, which capitalises nouns, "Welche Regeln" does not.
    if not first.islower() and (code == "de" or not second.istitle()):
        plain.append(first.lower())
    common = sum(word in _WORDS[code] for word in plain)
    letters = set(_LETTERS.get(code, ""))
    accented = sum(not letters.isdisjoint(word) for word in (words if code == "de" else plain))
    return common + (accented if common or "¿" in words else 0)


def _is_east_asian(text: str, characters: int, words: list[str], function_words: int) -> bool:
    """Names may be in either script, so the script of the grammar decides."""
    opening = text.split(maxsplit=2)[:2]
    if len(words) > 1 and opening == words[:2] and words[0].lower() in _WORDS["en"] and words[1].islower():
        return characters > 20 + len(words)  # "Who founded 阿里巴巴?"
    if characters > sum(word.islower() for word in words) + function_words:
        return True
    if _EAST_ASIAN_GRAMMAR.search(text):
        return characters > function_words
    return not function_words and bool(_HAN.match(text.rstrip("?!. ")[-1]))  # "pip install 报错"


def function_words(language: str) -> frozenset[str]:
    return _WORDS.get(language, frozenset())


def language_code(name: str) -> str:
    """The code for "Chinese", "zh-CN" or "Deutsch". An unknown name comes back as given."""
    parts = re.split(r"[\s_.,()-]+", unicodedata.normalize("NFKC", name).casefold().strip())
    # A later part counts only as a full name: "Simplified Chinese", but not the region in "ca-ES".
    known = [part for i, part in enumerate(parts) if part in _CODES and (i == 0 or len(part) > 3)]
    return _CODES[known[0]] if known else name
