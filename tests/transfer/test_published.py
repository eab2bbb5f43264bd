"""What is read from the published layout, and what is reported about it."""

import shutil
import unicodedata

import pytest

from characters.content import Chapter, Question
from characters.models import Character
from characters.versions import current_versions, find_version
from simulacra_site.errors import UserError
from simulacra_site.transfer import credits
from tests.reference_data import shared_data
from tests.transfer.published_set import RANKING, STORY, edit_json, replace_in, trait, write_json

PROFILES, BIOGRAPHIES = "character_profiles.json", "character_introductions.json"
ODILES_STORY = "Stories/Odile Marsh/Odile Marsh.txt"
TITLED = "Stories/Odile Marsh/Odile Marsh_with_chapter_title.txt"
MULTIPLE = "Questions/Odile Marsh/Multiple_choices.json"
MEMORIES = "Memories/Odile Marsh/long_memory.json"


@pytest.fixture
def odile(data, project, run_import):
    def imported():
        run_import(data)
        return find_version(project, "Odile Marsh")

    return imported


def reported(version, *words):
    return any(all(word in oddity for word in words) for oddity in version.oddities)


def test_every_part_is_read(odile):
    version = odile()
    content = version.content

    assert version.status == "imported"
    assert (content.profile.age, content.profile.family) == (41, "low-income, extended family")
    assert content.profile.hobbies == ["beekeeping", "chess", "swimming"]
    assert (len(content.profile.traits), content.profile.ranking) == (20, RANKING)
    assert content.biography == "Odile Marsh pilots the estuary ferry.\n\nShe lives alone above the chandlery."
    assert content.story.paragraphs[1:] == STORY[1:]
    assert [memory.paragraphs for memory in content.memories] == [[0, 1], [2, 3], [4]]
    assert content.memories[1].content == "I remember the accordion."
    assert content.questions[0] == Question(kind="cloze", text="How old are you?", accepted=["41"])
    assert (content.questions[2].options, content.questions[2].key) == (
        ["beekeeping", "golf", "chess", "darts"],
        [0, 2],
    )
    assert [oddity for oddity in version.oddities if "ages agree" not in oddity] == []


def test_chapter_titles_come_from_the_titled_copy(data, odile):
    lines = (data / ODILES_STORY).read_text().splitlines()
    (data / TITLED).write_text("\n".join(["Chapter Title: Water", *lines[:2], "Chapter Title: Work", *lines[2:]]))

    story = odile().content.story

    assert story.chapters == [Chapter(title="Water", first_paragraph=0), Chapter(title="Work", first_paragraph=2)]
    assert len(story.paragraphs) == 5


def test_a_titled_copy_with_other_text_gives_only_its_titles(data, odile):
    (data / TITLED).write_text(f"Chapter Title: Lost\nAn older opening.\nChapter Title: Work\n{STORY[2]}")

    version = odile()

    assert version.content.story.chapters == [Chapter(title="Work", first_paragraph=2)]
    assert reported(version, "differs from Odile Marsh.txt", "1 of its 2")


def test_a_blank_line_counts_in_pairing_memories_with_paragraphs(data, odile):
    replace_in(data / ODILES_STORY, "alone.\n", "alone.\n\n")

    assert [memory.paragraphs for memory in odile().content.memories] == [[0, 1], [2], [3, 4]]


def test_memories_point_nowhere_when_their_paragraphs_do_not_follow(data, odile):
    edit_json(data / MEMORIES, lambda memories: memories.pop("002"))

    version = odile()

    assert [memory.paragraphs for memory in version.content.memories] == [[], []]
    assert reported(version, "do not point to paragraphs")
    assert reported(version, "index.json disagrees", "002")


def test_the_biographys_name_wins_and_the_other_is_reported(data, odile):
    replace_in(data / PROFILES, "Odile Marsh", "Ida Fenn")

    assert reported(odile(), "disagree on the name", "Ida Fenn", "Odile Marsh")


def test_a_hobby_or_trait_that_the_files_disagree_on_is_reported(data, odile):
    replace_in(data / BIOGRAPHIES, "chess", "draughts")
    replace_in(data / BIOGRAPHIES, trait("Si", 8, 3), trait("Si", 8, 9))

    version = odile()

    assert "chess" in version.content.profile.hobbies
    assert reported(version, "hobbies", "chess", "draughts")
    assert reported(version, "a trait", trait("Si", 8, 3), trait("Si", 8, 9))


def test_the_ranking_follows_even_without_the_only_trait_of_a_rank(data, odile):
    replace_in(data / PROFILES, trait("Se", 4, 0), "hunches - mine - come and go.")

    version = odile()

    assert version.ranking == RANKING
    assert reported(version, "“hunches - mine - come and go.” is not in")


def test_traits_that_contradict_each_other_give_no_ranking(data, odile):
    replace_in(data / PROFILES, trait("Ni", 1, 0), trait("Si", 1, 0))

    version = odile()

    assert version.ranking is None
    assert reported(version, "No single ranking")


def test_templates_pdfs_and_scenarios_are_reported_and_not_read(data, odile):
    blank = {"type": "Open-Ended", "question": "", "options": [""], "answer": [""]}
    write_json(data / "Questions/Cloze.json", [blank])
    scenarios = [blank, {**blank, "question": "NULL"}, {**blank, "question": "A dog barks. What do you do?"}]
    write_json(data / "Questions/Odile Marsh/Open-Ended.json", scenarios)
    (data / "Stories/Odile Marsh/Odile Marsh.pdf").write_bytes(b"%PDF\xff\x00")

    version = odile()

    assert (Character.objects.count(), version.question_count) == (2, 3)
    assert reported(version, "Template", "Cloze.json")
    assert reported(version, "Odile Marsh.pdf")
    assert reported(version, "2 blank scenario questions")
    assert reported(version, "1 scenario, not imported")


def test_a_duplicate_option_is_kept_and_reported(data, odile):
    replace_in(data / MULTIPLE, "D. darts", "D. chess")

    version = odile()

    assert version.content.questions[2].options == ["beekeeping", "golf", "chess", "chess"]
    assert reported(version, "Question 3", "only one of them is keyed")


def test_a_refusal_is_kept_and_reported_by_the_memorys_own_number(data, odile):
    refusal = "I'm sorry, but I cannot write that."
    replace_in(data / MEMORIES, "I remember the bees.", refusal)

    version = odile()

    assert version.content.memories[2].content == refusal
    assert reported(version, "Memory 003", "refusal")


def test_ages_that_are_never_true_together_are_reported(data, odile):
    replace_in(data / PROFILES, '"Age": 30', '"Age": 33')

    assert reported(odile(), "No one date", "Odile Marsh", "Zoë Brandt")


def test_a_character_with_no_folders_is_left_out_and_named(data, odile):
    for folder in data.glob("*/Zoë Brandt"):
        shutil.rmtree(folder)

    assert reported(odile(), "Left out", "Zoë Brandt")
    assert Character.objects.count() == 1


def test_the_published_licence_goes_only_to_published_characters(data, project, run_import, monkeypatch):
    run_import(data / "Stories/Odile Marsh")
    odile = find_version(project, "Odile")
    monkeypatch.setattr(credits, "PUBLISHED", credits.fingerprints(odile.content.profile))
    replace_in(data / PROFILES, "ferry pilot", "diver")

    run_import(data)

    assert (odile.licence, odile.credit) == ("", "")
    assert "CC BY-NC-SA 4.0" in find_version(project, "Odile").licence
    assert (find_version(project, "Zoë").licence, find_version(project, "Zoë").credit) == ("", "")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_as_windows_saves_them_are_the_same_characters(data, run_import, encoding):
    run_import(data)
    for path in filter(lambda path: path.is_file(), data.rglob("*")):
        path.write_bytes(path.read_text(encoding="utf-8").replace("\n", "\r\n").encode(encoding))

    assert {entry.outcome for entry in run_import(data).entries} == {"unchanged"}


def test_a_word_processors_dashes_and_accents_change_nothing(data, run_import):
    run_import(data)
    text = (data / PROFILES).read_text(encoding="utf-8").replace("- I", "– I")
    (data / PROFILES).write_text(unicodedata.normalize("NFD", text), encoding="utf-8")

    assert [(entry.outcome, entry.oddities) for entry in run_import(data).entries] == [("unchanged", [])] * 2


def test_blank_texts_and_an_ambiguous_date_are_reported(data, odile):
    replace_in(data / PROFILES, "1985-03-09", "09/03/1985")
    replace_in(data / PROFILES, '"secondary school"', '"NULL"')
    replace_in(data / MEMORIES, '"Fond."', "null")

    version = odile()

    assert reported(version, "09/03/1985", "not a date")
    assert reported(version, "Nothing is given for: education")
    assert reported(version, "blank in memory 001")


BREAKAGES = {
    "cut short": (MEMORIES, lambda path: path.write_text(path.read_text()[:200]), "not valid JSON at line"),
    "empty": (ODILES_STORY, lambda path: path.write_text("\n"), "is empty"),
    "no story": (ODILES_STORY, lambda path: path.unlink(), "is missing"),
    "no memories": (MEMORIES, lambda path: path.unlink(), "is missing"),
    "no biographies": (BIOGRAPHIES, lambda path: path.unlink(), "is missing"),
    "binary": (ODILES_STORY, lambda path: path.write_bytes(bytes(range(32)) * 9), "not text"),
    "age in words": (PROFILES, lambda path: replace_in(path, "30,", '"thirty",'), 'entry 2 has "thirty" as “Age”'),
    "no field": (PROFILES, lambda path: edit_json(path, lambda all: all[1].pop("Gender")), "entry 2 has no “Gender”"),
    "no profile": (PROFILES, lambda path: edit_json(path, lambda all: all.pop()), "no profile with ID 002"),
    "misnamed": (BIOGRAPHIES, lambda path: replace_in(path, "Odile Marsh", "Ida"), "“Odile Marsh” belongs to no one"),
    "one ID twice": (PROFILES, lambda path: replace_in(path, '"002"', '"001"'), "to two characters"),
    "one memory twice": (MEMORIES, lambda path: replace_in(path, '"002"', '"001"'), "“001” twice"),
    "stray key": (MULTIPLE, lambda path: replace_in(path, '"C"', '"G"'), "question 1 has the answer “G”"),
    "no key": (MULTIPLE, lambda path: edit_json(path, lambda all: all[0].update(answer=[""])), "has no answer"),
    "deep": (MULTIPLE, lambda path: path.write_text("[" * 65 + "]" * 65), "more than 64 levels"),
    "very deep": (MULTIPLE, lambda path: path.write_text("[" * 100_000), "more than 64 levels"),
    "pool": ("Attributes/traits.txt", lambda path: replace_in(path, "\nSi\n", "\n"), "Se has 16 lines"),
}


@pytest.mark.parametrize(("file", "damage", "cause"), BREAKAGES.values(), ids=BREAKAGES)
def test_a_broken_import_stores_nothing_and_names_the_file_and_cause(data, run_import, file, damage, cause):
    damage(data / file)

    with pytest.raises(UserError) as refusal:
        run_import(data)

    assert file in str(refusal.value)
    assert cause in str(refusal.value)
    assert not Character.objects.exists()


def test_the_real_data_set_comes_in_with_its_oddities_and_licence(project, run_import):
    run_import(shared_data("human-simulacra"))

    versions = {version.character.name: version for version in current_versions(project)}
    mary = versions["Mary Jones"].content
    assert mary.profile.ranking == ["Se", "Ti", "Fi", "Ni", "Te", "Si", "Ne", "Fe"]
    assert (len(mary.story.paragraphs), len(mary.story.chapters), len(mary.memories)) == (153, 12, 77)
    for version in versions.values():
        assert version.ranking
        assert version.question_count == 15
        assert all(memory.paragraphs for memory in version.content.memories)
        assert "CC BY-NC-SA 4.0" in version.licence
        assert "Xie" in version.credit
    assert reported(versions["Michael Miller"], "disagree on a trait")
    assert reported(versions["Leslie Nichols"], "same option appears twice", "only one of them is keyed")
    assert reported(versions["Sara Ochoa"], "Memory 009", "refusal")
    assert reported(versions["Robert Scott"], "paragraph 56", "leftover")
    assert reported(versions["Haley Collins"], "paragraph 18", "repeats paragraph 14")
    assert reported(versions["Erica Walker"], "5 blank scenario questions")
