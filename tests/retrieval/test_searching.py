import json
from pathlib import Path

import pytest

from sourcebook.errors import ModelError, NotFoundError, UsageError
from sourcebook.library import vectors
from sourcebook.retrieval import MODES, Retriever
from support.libraries import found, library_of, open_library, write

# Titles and file names say nothing, so every link has to come from the text.
FACTS = {
    "sea/1.txt": "Kestrel Freight is a shipping line. It was founded by Ingrid Aalst in Tern Bay.",
    "sea/2.txt": "Ingrid Maria Aalst (1931–2004) was a navigator. She was born in Vindhavn.",
    "sea/3.txt": "Vindhavn is a fishing town. Its cathedral burned down in 1902.",
    "sea/4.txt": "Tern Bay is a harbour. Kestrel Freight keeps two tugs there.",
    "land/5.txt": "Osprey Bank is a lender. Its founder, Paulo Reis, was born in Serra Alta.",
    "land/6.txt": "Paulo Reis was a banker. He also chaired the Heron Fund and Osprey Bank.",
    "land/7.txt": "Heron Fund is a charity. Osprey Bank gives it money for doctors and nurses.",
    "land/8.txt": "Every founder was born somewhere, and a founder who was born rich often fails.",
}
FILLER = {f"other/{n}.txt": f"Bulletin {n} says where a founder keeps goat number {n}." for n in range(12)}
CHINESE = {
    "a.txt": "海燕航运公司是一家船运企业，由林远帆创办。",
    "b.txt": "林远帆是一位航海家，出生于青屿。",
    "c.txt": "白鹭银行是一家商业银行，创办人的出生地不详。",
    "d.txt": "猫粮应当存放在干燥处。",
}
QUESTION = "Where was the founder of Kestrel Freight born?"
WITHOUT_VECTORS = [mode for mode in MODES if mode != "naive"]


@pytest.fixture(scope="module", params=[False, True], ids=["words alone", "local models"])
def library(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("facts")
    library = open_library(folder / "home", local_models=request.param)
    library.add(write(folder / "docs", FACTS | FILLER))
    return library


def folder(library, name):
    return [str(Path(library.document("sea/1.txt").path).parents[1] / name)]


def paths_of(library, question):
    found = Retriever(library).retrieve(question, 8, "chain")
    return {passage.name: found.paths.get(passage.key, []) for passage in found.passages}


def retrieved(library, question, mode, k=8, entities=()):
    retriever = Retriever(library)
    return retriever.retrieve(retriever.parse(question, entities=entities), k, mode)


def embedded(library, monkeypatch):
    """The texts that go to the embedding model from now on."""
    texts, embed = [], library.models.embed
    monkeypatch.setattr(library.models, "embed", lambda batch: texts.extend(batch) or embed(batch))
    return texts


def test_auto_follows_a_name_that_the_question_does_not_give(library):
    assert "sea/2.txt" in found(library, QUESTION, "auto", k=3)
    assert found(library, QUESTION, "auto", k=1) == ["sea/1.txt"]
    assert "sea/2.txt" not in found(library, QUESTION, "words", k=3)


def test_a_chain_records_its_path(library):
    question = "When did the cathedral burn in the birthplace of the founder of Kestrel Freight?"
    paths = paths_of(library, question)
    assert (paths["sea/1.txt"], paths["sea/2.txt"]) == ([], ["Ingrid Aalst"])
    assert "sea/3.txt" in paths


def test_a_chain_starts_from_given_entities(library):
    found = retrieved(library, "Where was the founder born?", "chain", 3, ["Kestrel Freight"])
    assert "sea/1.txt" in [passage.name for passage in found.passages]


def test_a_neighbourhood_is_the_entitys_own(library):
    found = retrieved(library, "Tell me about osprey bank", "local")
    related, passages = found.related, found.passages
    assert {"Paulo Reis", "Heron Fund"} <= set(related) and "Kestrel Freight" not in related
    assert {passage.name for passage in passages} == {"land/5.txt", "land/6.txt", "land/7.txt"}
    assert retrieved(library, "Anything?", "local", entities=["Vindhavn"]).passages[0].name == "sea/3.txt"


def test_communities_part_unrelated_entities_and_quote_whole_sentences(library):
    communities = library.communities(folder(library, "sea") + folder(library, "land"))
    assert all(not {"Kestrel Freight", "Osprey Bank"} <= set(c.entities) for c in communities)
    assert any({"Osprey Bank", "Heron Fund"} <= set(c.entities) for c in communities)
    assert [c.documents for c in communities] == sorted((c.documents for c in communities), reverse=True)
    for sentence in (sentence for community in communities for sentence in community.summary):
        assert library.text(sentence.document)[sentence.start : sentence.end] == sentence.text
        assert sentence.text.endswith(".")


def test_global_search_spreads_over_the_themes(library):
    folders = {name.split("/")[0] for name in found(library, "What are the main themes?", "global")}
    assert {"sea", "land"} <= folders


def test_a_scope_holds_in_every_mode(library):
    scope = folder(library, "land") + folder(library, "sea/1.txt")
    allowed = {info.name for info in library.documents(scope)}
    assert len(allowed) == library.count(scope) == 5
    for mode in MODES if library.models.enabled else WITHOUT_VECTORS:
        assert set() < set(found(library, QUESTION, mode, k=20, scope=scope)) <= allowed
        assert found(library, QUESTION, mode, scope=[]) == []
        assert found(library, QUESTION, mode, scope=folder(library, "se")) == []
    assert found(library, QUESTION, "auto", k=1, scope=folder(library, "other/3.txt")) == ["other/3.txt"]
    assert library.entities_in("Vindhavn and Serra Alta", scope) == ["Serra Alta"]
    assert "Vindhavn" not in [name for c in library.communities(scope) for name in c.entities]


def test_a_scope_ranks_as_a_library_of_its_own():
    whole, part = library_of(FACTS), open_library("part")
    part.add("docs/sea")
    for mode in WITHOUT_VECTORS:
        scoped = Retriever(whole, [str(Path("docs/sea").absolute())]).search(QUESTION, mode=mode)
        assert [(p.key, p.score) for p in scoped] == [
            (p.key, p.score) for p in Retriever(part).search(QUESTION, 5, mode)
        ]


@pytest.mark.parametrize(
    "query", ['"Tern Bay', "NEAR(tern bay)", "tern AND NOT -bay*", "head: tern; --", "tern\0\udc80 @=#"]
)
def test_a_query_is_text(library, query):
    for mode in WITHOUT_VECTORS:
        assert "sea/4.txt" in found(library, query, mode, k=8) or mode == "global"


def test_a_query_without_words_finds_nothing(library):
    for query in "", "  ", "?!":
        assert found(library, query, "auto") == found(library, query, "hybrid") == []


def test_results_are_best_first_and_as_many_as_asked(library):
    for mode in "auto", "hybrid", "chain", "words":
        passages = Retriever(library).search(QUESTION, 17, mode)
        assert len({passage.key for passage in passages}) == 17
        assert [p.score for p in passages] == sorted((p.score for p in passages), reverse=True)


def test_bad_requests_are_refused(library):
    for arguments in ("x", 0), ("x", 5, "fuzzy"), ("x" * 30_000,):
        with pytest.raises(UsageError):
            Retriever(library).search(*arguments)
    with pytest.raises(NotFoundError, match="nowhere"):
        library.text("nowhere.md")


def test_passages_carry_their_place():
    rows = "".join(f"| sledge {n} | {n} kilograms of cargo |\n" for n in range(80))
    library = library_of({"a.md": f"# Gear\n\n## Loads\n\n| Vehicle | Limit |\n|---|---|\n{rows}"})
    passage = library.search("sledge 79")[0]
    assert (passage.title, passage.headings[-1], passage.lead.text) == (
        "Gear",
        "Loads",
        "| Vehicle | Limit |",
    )
    assert passage.key == library.passages("a.md")[-1].key
    assert passage.version == library.document("docs/a.md").version


@pytest.mark.parametrize("local_models", [False, True])
def test_chinese_links_work(local_models):
    library = open_library(local_models=local_models)
    library.add(write("docs", CHINESE))
    assert "b.txt" in list(paths_of(library, "海燕航运公司的创办者在哪里长大？"))[:2]
    assert library.entities_in("林远帆认识白鹭银行的人吗") == ["林远帆", "白鹭银行"]
    assert found(library, "猫") == ["d.txt"]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            ["The Mercury programme was crewed.", "Mercury Bank is a lender."],
            ["Mercury programme", "Mercury Bank"],
        ),
        (
            ["Mercury is a small planet.", "Mercury is a metal that flows.", "Mercury is a planet."],
            ["Mercury (planet)", "Mercury (metal)"],
        ),
        (["# Mercury Travel Policy\n\nFly less.", "# Mercury Privacy Statement\n\nWe keep little."], []),
        (["Mercury Bank is a lender.", "# Mercury Bank 2024\n\nProfits rose."], ["Mercury Bank"]),
    ],
)
def test_meanings(files, expected):
    library = library_of({f"{number}.md": text for number, text in enumerate(files)})
    assert library.meanings("mercury") == expected


def test_naive_search_needs_vectors_and_says_how_to_get_them():
    library = open_library(local_models=True)
    assert library.add(write("docs", FACTS), vectors=False).unembedded == len(FACTS)
    before = library.fingerprint()
    with pytest.raises(UsageError, match="sourcebook add"):
        found(library, "medical philanthropy", "naive")
    assert found(library, "cathedral", "auto")[0] == "sea/3.txt"
    assert open_library(local_models=True).add("docs").unembedded == 0
    assert found(library, "medical philanthropy", "naive", k=1) == ["land/7.txt"]
    assert library.fingerprint() != before
    with pytest.raises(UsageError, match="local_models"):
        found(open_library(), "medical philanthropy", "naive")


def test_auto_embeds_only_what_is_quick_and_the_rest_is_still_found(monkeypatch):
    monkeypatch.setattr(vectors, "QUICK", 4)
    library = open_library(local_models=True)
    write("docs", FACTS)
    assert library.add("docs", vectors="auto").unembedded == 8
    assert library.add("docs/land", vectors="auto").unembedded == 0
    assert library.add("docs", vectors=False).unembedded == 4
    assert found(library, "Which cathedral burned?", "hybrid")[0] == "sea/3.txt"
    assert found(library, "medical philanthropy", "hybrid")[0] == "land/7.txt"


def test_edits_and_moves_embed_only_new_text(monkeypatch):
    text = "# Rules\n\n## Fuel\n\nKeep diesel dry.\n\n## Leave\n\nStaff get {} days."
    library = library_of({"a.md": text.format(40)}, local_models=True)
    texts = embedded(library, monkeypatch)
    library.add(write("docs", {"a.md": text.format(50)}))
    Path("docs/a.md").rename("docs/b.md")
    library.add("docs")
    library.add(Path("docs").rename("papers"))
    assert texts == ["Rules > Leave\nStaff get 50 days."]
    with library._store.reading() as db:
        assert db.execute("SELECT count(*) FROM vectors").fetchone() == (2,)


def test_a_changed_model_is_refused_until_it_has_embedded_again(monkeypatch):
    library_of(FACTS, local_models=True)
    broken = open_library(local_models=True, embedding_model=str(write("empty", {"config.json": "{}"})))
    with pytest.raises(ModelError):
        broken.add("docs")
    assert found(open_library(local_models=True), "medical philanthropy", "naive", k=1) == ["land/7.txt"]

    other = open_library(local_models=True)
    other.models.embedding_name = "another-model"
    with pytest.raises(UsageError, match=r"MiniLM.*another-model"):
        found(other, "charity", "auto")
    texts = embedded(other, monkeypatch)
    monkeypatch.setattr(vectors, "QUICK", 4)
    assert (other.add("docs/sea", vectors="auto").unembedded, texts) == (len(FACTS), [])
    other.add("docs")
    assert len(texts) == len(FACTS)
    assert found(other, "medical philanthropy", "naive", k=1) == ["land/7.txt"]


def test_hops_do_not_crowd_out_direct_hits_in_long_documents():
    clauses = [
        f"## Clause {n}\n\nA late delivery of {goods} costs the Supplier a penalty, says {person}."
        for n, (goods, person) in enumerate(
            zip(["fuel", "food", "mail", "tools"], ["Ana Reis", "Bo Lind", "Cy Moor", "Di Voss"], strict=True)
        )
    ]
    people = [{"id": name, "title": name, "text": f"{name} is a clerk."} for name in ("Ana Reis", "Bo Lind")]
    files = {"contract.md": "\n\n".join(clauses), "people.jsonl": "\n".join(map(json.dumps, people))}
    for models in False, True:
        library = library_of(files | FILLER, local_models=models)
        assert found(library, "What is the penalty for late delivery?", "auto", k=4) == ["contract.md"] * 4
