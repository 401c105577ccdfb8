import pytest

from sourcebook.language.detect import language_code, language_of

QUESTIONS = {
    "en": [
        "Who may appeal?",
        "fuel reserve",
        "",
        "2024",
        "Rio de Janeiro population",
        "de facto standard",
        "Do pilots die in a crash?",
        "Who founded 阿里巴巴集团控股有限公司?",
        "What does 冰芯 mean?",
        "Tencent 腾讯 revenue growth last year",
        "El Niño and La Niña",
        "Los Angeles café résumé policy",
        "per diem rates",
        "Summarise the Müller Größe contract",
        "Gödel Schrödinger letters",
        "no smoking",
        "a la carte menu prices",
    ],
    "ru": ["Кто может подать апелляцию?", "Сколько стоит GitHub Copilot в месяц?"],
    "tr": ["Hangi kanal acil durumlar için ayrılmıştır?"],
    "nl": [
        "Iedere werknemer heeft recht op vijfentwintig vakantiedagen per jaar en moet deze in overleg met de "
        "leidinggevende opnemen voordat het jaar voorbij is want anders vervallen de dagen zonder vergoeding"
    ],
    "zh": [
        "谁可以申诉？",
        "你好",
        "GitHub Copilot Business 和 GitHub Enterprise Cloud 的区别",
        "Terms of Service 是什么",
        "Kubernetes Pod Security Admission 是什么？",
        "對比 Amazon Web Services 與 Google Cloud Platform",
        "pip install sourcebook 报错",
    ],
    "ja": ["燃料の備蓄はどれくらいですか？", "こんにちは", "GitHub Actions の料金は？", "燃料備蓄量の規定"],
    "de": ["Wer darf Einspruch einlegen?", "Wie groß ist die Reserve?", "Danke", "Was ist Kubernetes?"],
    "fr": ["Qui peut faire appel ?", "Qu’est-ce que Kubernetes ?", "Bonjour", "Quelle est la réserve ?"],
    "es": ["¿Quién puede apelar?", "Cual es la reserva de combustible", "Hola", "¿Qué es Kubernetes?"],
    "pt": ["Quem pode recorrer?", "Qual é a reserva de combustível?", "Obrigado", "O que é Kubernetes?"],
    "it": ["Chi può fare ricorso?", "Qual è la riserva di carburante?", "Grazie", "Che cos'è Kubernetes?"],
}


@pytest.mark.parametrize(("code", "text"), [(c, text) for c, texts in QUESTIONS.items() for text in texts])
def test_short_questions(code, text):
    assert language_of(text) == code


@pytest.mark.parametrize(
    ("name", "code"),
    [
        *[(name, "zh") for name in ("Chinese", "zh-CN", "zh_TW.UTF-8", "中文", "Simplified Chinese")],
        (" Deutsch ", "de"),
        ("Brazilian Portuguese", "pt"),
        ("FR", "fr"),
        ("ca-ES", "ca-ES"),
        ("Swahili", "Swahili"),
    ],
)
def test_names_become_codes(name, code):
    assert language_code(name) == code
