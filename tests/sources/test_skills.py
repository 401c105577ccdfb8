from pathlib import Path

import pytest

from sourcebook.errors import UsageError
from sourcebook.sources.skills import Skill, load_skills

EXAMPLES = Path(__file__).parents[2] / "examples" / "skills"


def load(text):
    Path("skills/audit").mkdir(parents=True)
    Path("skills/audit/SKILL.md").write_bytes(text.encode())
    return load_skills(Path("skills"))


def test_a_skill_as_windows_saves_it():
    text = "\ufeff---\nname: audit\ndescription: >\n  Audits a\n  policy.\nlicense: MIT\n---\n"
    text += "\nBe brief.\n\n---\nEnd.\n"
    assert load(text.replace("\n", "\r\n")) == {
        "audit": Skill("audit", "Audits a policy.", "Be brief.\n\n---\nEnd.", [])
    }


def test_sections():
    body = "## Sections\n\n1. **Scope:** Who is\n   covered?\n2. Fees\n- 期限：多久？\n"
    body += "\n## Style\n- Short: always"
    sections = load(f"---\nname: audit\ndescription: d\n---\n{body}")["audit"].sections
    assert sections == [("Scope", "Who is covered?"), ("Fees", "Fees"), ("期限", "多久？")]


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("Just words.", "front matter"),
        ("---\nname: audit\ndescription: Use when: asked\n---\n", "quote a value"),
        ("---\nname: Audit--x\ndescription: d\n---\n", "lower-case"),
        ("---\nname: other\ndescription: d\n---\n", "folder's name"),
        ("---\nname: audit\n---\n", "description"),
        ("x" * 100_001, "longer than"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_skill_is_named_with_its_rule(text, rule):
    with pytest.raises(UsageError, match=rf"audit.SKILL\.md.*{rule}"):
        load(text)


def test_no_folder_means_no_skills():
    assert load_skills(Path("absent")) == {}


def test_the_examples_have_a_question_for_each_section():
    skills = load_skills(EXAMPLES)
    assert list(skills) == ["due-diligence-brief", "policy-comparison"]
    assert all(
        sum(question.endswith("?") for _, question in skill.sections) == 6 for skill in skills.values()
    )


def test_a_skill_shapes_a_report_without_a_model(book):
    station = EXAMPLES.with_name("documents")
    options = {
        "sources": [station],
        "skills_dir": EXAMPLES,
        "skill": "due-diligence-brief",
        "local_models": True,
    }
    result = book.ask_with_trace("Brief me on Skua Air", **options)
    titles = {section["title"] for section in result["payload"]["report"]["sections"]}
    assert titles and titles <= {title for title, _ in load_skills(EXAMPLES)["due-diligence-brief"].sections}


def test_a_skill_whose_sections_find_nothing_lists_them_and_answers_the_question(book):
    result = book.ask_with_trace(
        "Compare the leave and expenses policies", skills_dir=EXAMPLES, skill="policy-comparison"
    )
    assert "25 days" in result["answer"] and len(result["payload"]["report"]["gaps"]) >= 6
