"""`simulacra backup` and `restore`, as a user runs them."""

import json

from simulacra_site.local.services import running_services
from simulacra_site.schema.releases import this_release
from tests.backup.editing import edited, members_of
from tests.backup.known import MARKER, SAMPLES, SECRET_KEY
from tests.local.commands import SIMULACRA, processes_of

SAMPLE = SAMPLES / f"{this_release()}.zip"


def test_a_workspace_moves_and_leaves_behind_whoever_withdrew_since(new_workspace, launch, tmp_path):
    participants = members_of(SAMPLE)["tables/interviews_participant.tsv"].decode().splitlines()
    [leaver] = [row.split("\t")[0] for row in participants if MARKER in row]
    (tmp_path / "withdrawn.txt").write_text(leaver, encoding="utf-16")

    with running_services(new_workspace):
        restore = launch(*SIMULACRA, "restore", SAMPLE, "--withdrawn", tmp_path / "withdrawn.txt")
        assert restore.wait() == 0, restore.stderr
        again, backup = launch(*SIMULACRA, "restore", SAMPLE), launch(*SIMULACRA, "backup", tmp_path, "--json")
        assert (again.wait(), backup.wait()) == (1, 0)

    assert "had withdrawn, and has been erased" in restore.stderr
    assert "Paused 1 job" in restore.stderr
    assert "already holds data. Nothing was changed" in again.stderr
    members = members_of(json.loads(backup.stdout)["file"])
    assert members["secret-key"].decode() == SECRET_KEY
    assert leaver in members["withdrawn.txt"].decode()
    assert b"workspace restored" in members["tables/accounts_event.tsv"]
    assert [name for name, content in members.items() if MARKER.encode() in content] == []
    assert processes_of(new_workspace) == []


def test_what_cannot_be_done_is_one_line_and_starts_no_database(new_workspace, launch, tmp_path):
    cut = tmp_path / "cut.zip"
    cut.write_bytes(SAMPLE.read_bytes()[:-100])
    later = ["judging", "0999_later"]
    newer = edited(SAMPLE, tmp_path / "newer.zip", lambda _, manifest: manifest["migrations"].append(later))
    commands = {
        "damaged or cut off": launch(*SIMULACRA, "restore", cut, "--replace"),
        "from a newer Simulacra": launch(*SIMULACRA, "restore", newer, "--replace"),
        "add --overwrite": launch(*SIMULACRA, "backup", cut),
        "There is no folder": launch(*SIMULACRA, "backup", f"{tmp_path}/unmounted/"),
        "There is no workspace": launch(*SIMULACRA, "backup", tmp_path / "new.zip"),
    }

    for said, command in commands.items():
        assert command.wait() == 1
        [line] = command.stderr.splitlines()
        assert said in line
    assert not (new_workspace.home / "postgres").exists()
