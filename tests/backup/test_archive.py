"""A file is read through before it is believed."""

import random
import zipfile

import pytest

from simulacra_site.errors import UserError
from simulacra_site.transfer.backup.archive import opened_backup
from tests.backup.editing import edited, members_of
from tests.backup.known import SAMPLES
from tests.backup.make_sample import faults_of


def refusal_of(path):
    with pytest.raises(UserError) as refused, opened_backup(path):
        pass
    return str(refused.value)


@pytest.fixture
def tiny(sample, tmp_path):
    def keep_one_table(members, manifest):
        manifest.update(tables={"accounts_user": manifest["tables"]["accounts_user"]}, migrations=[], files=[])
        for name in set(members) - {"tables/accounts_user.tsv", "secret-key", "withdrawn.txt"}:
            del members[name]

    return edited(sample, tmp_path / "tiny.zip", keep_one_table)


def test_a_file_cut_off_anywhere_is_refused(tiny, tmp_path):
    whole, cut = tiny.read_bytes(), tmp_path / "cut.zip"
    for length in range(2, len(whole), 11):
        cut.write_bytes(whole[:length])
        assert "damaged or cut off" in refusal_of(cut)


def test_a_changed_bit_is_refused_or_changes_nothing_that_is_read(tiny, tmp_path):
    whole, members, changed = tiny.read_bytes(), members_of(tiny), tmp_path / "changed.zip"
    bits, refused = random.Random(1), 0
    for position in range(0, len(whole), 4):
        changed.write_bytes(
            whole[:position] + bytes([whole[position] ^ 1 << bits.randrange(8)]) + whole[position + 1 :]
        )
        try:
            with opened_backup(changed):
                assert members_of(changed) == members
        except UserError:
            refused += 1
    assert refused > len(whole) / 8


@pytest.mark.parametrize(
    ("edit", "said"),
    [
        (lambda members, manifest: members.pop("tables/accounts_user.tsv"), "a part of it is missing"),
        (lambda members, manifest: members.pop("secret-key"), "a part of it is missing"),
        (lambda members, manifest: members.update({"tables/accounts_user.tsv": b""}), "damaged"),
        (
            lambda members, manifest: (members.update({"uploads/../x": b""}), manifest.update(files=["uploads/../x"])),
            "damaged",
        ),
        (lambda members, manifest: manifest.update(format=2, release="3.0", tables=1), "newer Simulacra (3.0)"),
    ],
)
def test_a_sound_zip_with_unsound_contents_is_refused(tiny, tmp_path, edit, said):
    assert said in refusal_of(edited(tiny, tmp_path / "edited.zip", edit))


def test_other_files_are_told_from_damaged_backups(tmp_path):
    (tmp_path / "dump.sql").write_text("-- PostgreSQL database dump")
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as export:
        export.writestr("manifest.json", '{"kind": "run"}')

    assert "is not a backup" in refusal_of(tmp_path / "dump.sql")
    assert "is not a backup" in refusal_of(tmp_path / "export.zip")
    assert "No such file" in refusal_of(tmp_path / "absent.zip")


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("*.zip")), ids=lambda path: path.stem)
def test_a_sample_has_every_kind_of_record_and_no_machines_path(path):
    assert faults_of(path) == []


def test_an_empty_table_or_a_path_spoils_a_sample(tiny, tmp_path):
    spoilt = {"tables/accounts_user.tsv": b"", "withdrawn.txt": b"see /home/ada/notes"}
    assert len(faults_of(edited(tiny, tmp_path / "spoilt.zip", lambda members, _: members.update(spoilt)))) == 2
