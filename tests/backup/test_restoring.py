"""Restores into the tests' database, within a transaction that is rolled back."""

import pytest
from django.apps import apps
from django.contrib.auth.hashers import PBKDF2PasswordHasher
from django.db import IntegrityError, connection, transaction

from characters.interviews.models import Participant
from characters.models import Character, CharacterVersion
from experiments.models import Run
from judging.models import SCORING, Task
from simulacra_site.accounts.models import Project, User
from simulacra_site.errors import UserError
from simulacra_site.jobs.models import Item, Job
from simulacra_site.llm.keys import decrypt_key
from simulacra_site.llm.models import Endpoint
from simulacra_site.local.database import prepare_database
from simulacra_site.privacy.register import register
from simulacra_site.schema.releases import Label, pending_migrations
from simulacra_site.transfer.backup.archive import opened_backup
from simulacra_site.transfer.backup.restoring import restore
from simulacra_site.transfer.backup.taking import take_backup
from simulacra_site.transfer.models import Import
from tests.backup import known
from tests.backup.editing import edited, rows_of
from tests.privacy.steps import tables_holding


def restore_from(path):
    connection.check_constraints()
    with opened_backup(path) as backup:
        restore(backup)
        return backup.manifest


@pytest.mark.parametrize("path", sorted(known.SAMPLES.glob("*.zip")), ids=lambda path: path.stem)
def test_the_backup_of_every_release_opens(project, workspace, client, tmp_path, path):
    restore_from(path)

    take_backup(tmp_path / "again.zip")
    before, after = rows_of(path), rows_of(tmp_path / "again.zip")
    differing = {name for name in before if before[name] != after[name]}
    assert differing - {"tables/django_content_type.tsv", "tables/auth_permission.tsv"} == {"tables/jobs_job.tsv"}

    prepare_database(workspace, back_up=False)
    assert not pending_migrations() and not Label.read().has_other_key
    assert not Project.objects.filter(name=project.name).exists()
    for model in apps.get_models():
        if model._meta.managed:
            assert len(model._base_manager.all()) >= bool(before.get(f"tables/{model._meta.db_table}.tsv"))
    assert decrypt_key(Endpoint.objects.get(name="Hosted").encrypted_key) == known.API_KEY
    assert workspace.secret_key() == known.SECRET_KEY
    assert Import.objects.get().upload_path.read_bytes() == known.UPLOAD
    assert Import.objects.get().job.is_active
    assert Run.objects.get(name=known.RUN_UNDER_WAY).job.status == Job.Status.PAUSED
    scored = Task.objects.filter(judge__study__unblinded_at__isnull=False, kind__in=SCORING)
    assert set(scored.values_list("score", flat=True)) == {known.SCORE}

    researcher = User.objects.get(email=known.RESEARCHER)
    assert PBKDF2PasswordHasher().verify(known.PASSWORD, researcher.password)
    client.force_login(researcher)
    character = Character.objects.get(name=known.CHARACTER)
    assert known.CHARACTER in client.get(character.get_absolute_url()).text
    assert client.get(scored.first().judge.study.get_absolute_url(), follow=True).status_code == 200

    last = Item.objects.latest("pk")
    assert Item.objects.create(job=last.job, position=99, key="new").pk > last.pk
    with pytest.raises(IntegrityError, match="append-only"), transaction.atomic():
        CharacterVersion.objects.update(number=9)

    # As if they had withdrawn after the backup was taken.
    register({Participant.objects.get(name__contains=known.MARKER).pk: None})
    assert tables_holding(known.MARKER)
    prepare_database(workspace)
    assert tables_holding(known.MARKER) == set()


def test_an_earlier_releases_tables_are_made_and_a_bad_row_leaves_all_as_it_was(project, workspace, sample, tmp_path):
    def first_tables_with_an_orphan(members, manifest):
        manifest["migrations"] = [each for each in manifest["migrations"] if each[0] in ("auth", "contenttypes")]
        manifest["tables"] = {
            name: table
            for name, table in manifest["tables"].items()
            if name.startswith("auth_") or name in ("django_content_type", "django_migrations")
        }
        manifest["tables"]["django_content_type"]["rows"] = 0
        members["tables/django_content_type.tsv"] = b""

    key = workspace.secret_key()

    with pytest.raises(UserError, match=r"violates foreign key constraint.*It is as it was"):
        restore_from(edited(sample, tmp_path / "orphan.zip", first_tables_with_an_orphan))

    assert Project.objects.get() == project
    assert workspace.secret_key() == key
    assert sorted(path.name for path in workspace.home.iterdir()) == ["logs", "secret-key", "withdrawn.txt"]
