import asyncio
from pathlib import Path

import pytest

from sourcebook.sources.skills import Skill, load_skills
from support.author import field
from support.handbook import THREE_PARTS

EXAMPLES = Path(__file__).parents[2] / "examples" / "skills"


def load(text, warn=pytest.fail):
    Path("skills/audit").mkdir(parents=True)
    Path("skills/audit/SKILL.md").write_bytes(text.encode())
    return load_skills(Path("skills"), warn)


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
    ("front_matter", "name", "description", "flaw"),
    [
        (
            "name: audit\ndescription: Use when: it's\n  asked",
            "audit",
            "Use when: it's asked",
            "quote a value",
        ),
        ("name: audit\ndescription: d\nargument-hint: [a] [b]", "audit", "d", "not valid YAML"),
        ("name: Audit--x\ndescription: d", "Audit--x", "d", "lower-case"),
        ("name: other\ndescription: d", "other", "d", "folder's name"),
        ("description: d", "audit", "d", "no `name`"),
        ("name: audit\ndescription: " + "d" * 2000, "audit", "d" * 1024, "cut to 1,024"),
    ],
    ids=lambda value: value[:20],
)
def test_an_imperfect_skill_is_loaded_with_a_warning(front_matter, name, description, flaw):
    warnings = []
    assert load(f"---\n{front_matter}\n---\nBody", warnings.append) == {
        name: Skill(name, description, "Body", [])
    }
    [warning] = warnings
    assert flaw in warning and "SKILL.md" in warning


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Just words.", "front matter"),
        ("---\nname: audit\n---\n", "no `description`"),
        ('---\nname: "audit\ndescription: d\n---\n', "not YAML"),
        ("---\nname: good\ndescription: d\n---\n", "also named 'good'"),
        ("x" * 100_001, "longer than"),
    ],
    ids=lambda value: value[:20],
)
def test_an_unusable_skill_is_skipped_with_its_cause(text, cause):
    Path("skills/a").mkdir(parents=True)
    Path("skills/a/SKILL.md").write_text("---\nname: good\ndescription: first\n---\n")
    warnings = []
    assert [skill.description for skill in load(text, warnings.append).values()] == ["first"]
    assert "audit" in warnings[-1] and "skipped" in warnings[-1] and cause in warnings[-1]


def test_no_folder_means_no_skills():
    assert load_skills(Path("absent"), pytest.fail) == {}


def test_the_examples_have_a_question_for_each_section():
    skills = load_skills(EXAMPLES, pytest.fail)
    assert list(skills) == ["due-diligence-brief", "policy-comparison"]
    assert all(
        sum(question.endswith("?") for _, question in skill.sections) == 6 for skill in skills.values()
    )


@pytest.mark.slow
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
    assert titles and titles <= {
        title for title, _ in load_skills(EXAMPLES, pytest.fail)["due-diligence-brief"].sections
    }


def test_a_skill_whose_sections_find_nothing_lists_them_and_answers_the_question(book):
    result = book.ask_with_trace(
        "Compare the leave and expenses policies", skills_dir=EXAMPLES, skill="policy-comparison"
    )
    assert "25 days" in result["answer"] and len(result["payload"]["report"]["gaps"]) >= 6


def test_other_programs_skills_stop_no_question(book, model):
    files = {
        "broken": "No front matter.",
        "deploy": "---\nname: deploy\ndescription: Deploys.\ndisable-model-invocation: true\n---\n",
        "review": "---\nname: review\ndescription: Use when: asked\n---\n",
    }
    for name, text in files.items():
        Path(".claude/skills", name).mkdir(parents=True)
        Path(".claude/skills", name, "SKILL.md").write_text(text)
    events = []
    result = asyncio.run(book.aask_with_trace(THREE_PARTS, on_event=events.append, **model.settings))
    broken, review = (event["data"]["message"] for event in events if event["type"] == "warning")
    assert "25 days" in result["answer"] and "skipped" in broken and "loaded as 'review'" in review
    assert field(model.requests[0], "skills") == "review: Use when: asked"
