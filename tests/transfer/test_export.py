"""An export imports again unchanged, and says where each part came from."""

import json

import pytest
from django.conf import settings

from characters.content import Chapter, Content, Story
from characters.models import Character, CharacterVersion
from characters.versions import current_versions, find_version, seal
from simulacra_site.accounts.models import Project
from simulacra_site.errors import UserError
from simulacra_site.transfer.exporting import export_to_folder, exported_files
from simulacra_site.transfer.importing import import_from
from tests.factories import make_content, make_version
from tests.reference_data import shared_data
from tests.transfer.published_set import replace_in

LAYOUTS = ["published", "jsonl"]


@pytest.fixture
def export(project, researcher, tmp_path):
    def write(layout="published"):
        folder, versions = tmp_path / "out" / layout, list(current_versions(project))
        export_to_folder(versions=versions, layout=layout, project=project, user=researcher, folder=folder)
        return folder

    return write


def imported_elsewhere(folder):
    other = Project.objects.create(name=f"Other {Project.objects.count()}")
    import_from(str(folder), project=other, user=None)
    return other


def identities(project):
    return sorted((version.digest, version.credit, version.licence) for version in current_versions(project))


def add(project, content, status="approved", **terms):
    character = Character.objects.create(project=project, name=content.profile.name)
    return seal(character=character, content=content, status=CharacterVersion.Status(status), **terms)


def awkward_content():
    plain = make_content("../Zoë: “Z” <b>")
    changes = {"hobbies": ["salt, fat and acid", "NULL"], "traits": ["Yes. - No.", "- odd"], "ranking": None}
    paragraphs = ["Two\nlines.", "  Indented, {{ x }} \u2028 😀.", "Chapter Title: not one", "", "=1+1"]
    return plain.model_copy(
        update={
            "profile": plain.profile.model_copy(update=changes),
            "biography": " NULL\n",
            "story": Story(paragraphs=paragraphs, chapters=[Chapter(title="Late  start", first_paragraph=1)]),
            "questions": plain.questions[::-1],
        }
    )


@pytest.mark.parametrize("layout", LAYOUTS)
def test_workshop_sample_and_imported_characters_come_back_the_same(data, project, run_import, export, layout):
    run_import(data)
    add(project, make_content(), credit="A model, then Ann", licence="CC0")
    add(project, make_content("ODILE MARSH", memories=[], questions=[]))
    add(project, awkward_content())
    for path in (settings.ASSETS / "simulacra_site/dashboard/sample").glob("*.json"):
        add(project, Content.model_validate_json(path.read_text()), "sample")

    folder = export(layout)

    assert len(identities(project)) == 7
    assert identities(imported_elsewhere(folder)) == identities(project)
    assert {entry.outcome for entry in run_import(folder).entries} == {"unchanged"}


def test_the_real_characters_go_out_as_they_came_in(project, run_import, export):
    original = shared_data("human-simulacra/LLMP/Characters")
    run_import(original / "Stories/Mary Jones")

    folder = export()

    assert identities(imported_elsewhere(folder)) == identities(project)
    titled = "Stories/Mary Jones/Mary Jones_with_chapter_title.txt"
    assert (folder / titled).read_text().split() == (original / titled).read_text().split()
    theirs, ours = (json.loads((root / "character_introductions.json").read_text())[0] for root in (original, folder))
    assert ours == {**theirs, "Personality_traits": theirs["Personality_traits"].strip()}


def test_an_edit_to_the_exported_files_is_what_comes_back(project, export):
    add(project, awkward_content())
    folder = export()
    replace_in(folder / "character_profiles.json", "salt, fat and acid, NULL", "darts")

    content = find_version(imported_elsewhere(folder), "Zoë").content

    assert content.profile.hobbies == ["darts"]
    assert content.story == awkward_content().story


def test_a_name_cannot_lead_out_of_the_folder(project, export, tmp_path):
    make_version(project, "../../escaped")

    folder = export()

    assert all(path.is_relative_to(folder) for path in tmp_path.rglob("*escaped*"))
    assert len(list((folder / "Stories").iterdir())) == 1


def test_the_data_card_gives_each_licence_and_who_wrote_each_part(project, export, monkeypatch):
    rows = [("Life story", "tiny-model", "Ann | <b>Lee</b>")]
    monkeypatch.setattr("simulacra_site.transfer.exporting.provenance_of", lambda version: rows)
    version = add(project, make_content(), licence="CC BY 4.0", credit="Our lab")
    add(project, make_content("Ida Fenn"))

    card = (export("jsonl") / "DATA_CARD.md").read_text()

    assert "| CC BY 4.0 | Odile Marsh |" in card
    assert "should state one. | Ida Fenn |" in card
    assert r"| Life story | tiny-model | Ann \| \<b\>Lee\</b\> |" in card
    assert version.digest in card


def test_the_published_layout_reads_one_character_at_a_time(project, researcher, django_assert_num_queries):
    versions = [make_version(project, name) for name in ("Ida Fenn", "Ada Marsh")]
    files = exported_files(versions=versions, layout="published", project=project, user=researcher)

    with django_assert_num_queries(1):
        assert next(files)[0] == "Stories/Ida Fenn/Ida Fenn.txt"


def test_an_export_overwrites_nothing(project, export):
    make_version(project)
    export()

    with pytest.raises(UserError, match="already holds something"):
        export()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"key": [1]', '"key": [9]', "line 2: question 2 has an answer that is not among its options"),
        ('"paragraphs": [2, 3]', '"paragraphs": [2, 4]', "line 2: memory 2 points to a paragraph"),
        ('"age": 41', '"age": "old"', 'line 2 has "old" as “content › profile › age”'),
        ('"age": 41', '"age": ', "not valid JSON at line 2"),
    ],
)
def test_a_broken_jsonl_line_is_named(project, export, run_import, old, new, cause):
    make_version(project)
    path = export("jsonl") / "characters.jsonl"
    line = path.read_text()
    path.write_text(line.replace("Odile", "Ida") + line.replace(old, new))

    with pytest.raises(UserError, match=cause):
        run_import(path)
    assert Character.objects.count() == 1
