"""Backups during work, and before an upgrade."""

import errno
import threading

import pytest
from django.db import connection

from characters.models import Character
from simulacra_site.accounts.models import Project
from simulacra_site.errors import UserError
from simulacra_site.local import database
from simulacra_site.local.database import prepare_database, require_prepared_database
from simulacra_site.schema.releases import OTHER_KEY, Label, pending_migrations
from simulacra_site.transfer.backup import tables
from simulacra_site.transfer.backup.archive import opened_backup
from simulacra_site.transfer.backup.restoring import restore
from simulacra_site.transfer.backup.taking import take_backup
from tests.backup.editing import rows_of


def execute(statement):
    with connection.cursor() as cursor:
        cursor.execute(statement)


def full_disk(*arguments):
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.fixture
def older_database(project):
    execute("DROP TABLE django_session; DELETE FROM django_migrations WHERE app = 'sessions'")


def test_what_is_written_during_a_backup_is_wholly_left_out(
    transactional_db, project, workspace, tmp_path, monkeypatch
):
    def write():
        Character.objects.create(project=Project.objects.create(name="Later"), name="Later")
        connection.close()

    def copy_out(table, *rest, usual=tables.copy_out):
        if table == "characters_character":
            writer = threading.Thread(target=write)
            writer.start()
            writer.join()
        return usual(table, *rest)

    monkeypatch.setattr(tables, "copy_out", copy_out)

    manifest = take_backup(tmp_path / "during.zip")

    assert Character.objects.count() == 1
    assert (manifest.tables["accounts_project"].rows, manifest.tables["characters_character"].rows) == (1, 0)
    assert set(manifest.tables) == set(connection.introspection.table_names())
    assert (tmp_path / "during.zip").stat().st_mode & 0o777 == 0o600


def test_a_servers_own_settings_and_tables_do_not_change_a_backup(project, workspace, tmp_path):
    take_backup(tmp_path / "usual.zip")
    execute("CREATE TABLE scratch (x int); SET LOCAL DateStyle = 'German'; SET LOCAL extra_float_digits = -10")

    take_backup(tmp_path / "odd.zip")

    assert rows_of(tmp_path / "odd.zip") == rows_of(tmp_path / "usual.zip")


def test_a_backup_that_fails_leaves_the_earlier_file(project, workspace, tmp_path, monkeypatch):
    (tmp_path / "nightly.zip").write_text("last night's")
    monkeypatch.setattr(tables, "copy_out", full_disk)

    with pytest.raises(UserError, match="No space left"):
        take_backup(tmp_path / "nightly.zip")

    assert (tmp_path / "nightly.zip").read_text() == "last night's"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["home", "nightly.zip"]


def test_an_upgrade_backs_up_first_and_the_later_release_opens_that_backup(older_database, workspace):
    with pytest.raises(UserError, match="simulacra migrate"):
        require_prepared_database()

    assert prepare_database(workspace) == 1

    assert not pending_migrations()
    [path] = workspace.backups.iterdir()
    with opened_backup(path) as backup:
        assert "django_session" not in backup.manifest.tables
        connection.check_constraints()
        restore(backup)
    assert pending_migrations() == {("sessions", "0001_initial")}
    assert prepare_database(workspace, back_up=False) == 1
    assert Project.objects.get().name == "Lab"


def test_without_its_backup_there_is_no_upgrade(older_database, workspace, monkeypatch):
    monkeypatch.setattr(tables, "copy_out", full_disk)

    with pytest.raises(UserError, match="was not upgraded"):
        prepare_database(workspace)

    assert pending_migrations()


def test_an_upgrade_that_changed_nothing_keeps_no_copy(older_database, workspace, monkeypatch):
    monkeypatch.setattr(database, "_migrate", full_disk)

    with pytest.raises(UserError, match="The database is as it was"):
        prepare_database(workspace)

    assert list(workspace.backups.iterdir()) == []


def test_a_newer_workspace_is_refused_but_can_be_backed_up(db, workspace):
    execute("INSERT INTO django_migrations (app, name, applied) VALUES ('judging', '0999_later', now())")
    Label(release="99.0").write()

    with pytest.raises(UserError, match=r"newer Simulacra \(99.0\).*judging.0999_later"):
        prepare_database(workspace)

    assert take_backup(workspace.home / "newer.zip").release == "99.0"
    assert not Project.objects.exists()


def test_another_secret_key_is_told_of_until_it_is_accepted(db, workspace, settings, capsys):
    prepare_database(workspace, new_key=True)
    settings.SECRET_KEY = "another"

    prepare_database(workspace)
    assert OTHER_KEY in capsys.readouterr().err
    assert Label.read().has_other_key

    prepare_database(workspace, new_key=True)
    assert not Label.read().has_other_key
