"""One lab with a row in every table, which is slow to build: hostile text and a key are planted in it, then it is
archived, and then deleted."""

import os

from django.apps import apps
from django.db import connection
from django.test import Client
from django.urls import reverse

from characters.interviews.access import token_of
from characters.interviews.models import Participant
from judging.models import Judge
from judging.pool import link_path
from simulacra_site.accounts.models import Event, Project, User
from simulacra_site.dashboard.administration.deletion import paths_to_project
from simulacra_site.jobs.models import Job
from simulacra_site.llm.models import Call
from simulacra_site.transfer.models import Import
from tests.accounts.planting import faults_in, plant, visit
from tests.backup.known import API_KEY, MARKER, RESEARCHER
from tests.backup.sample_lab import build_lab
from tests.factories import finish_jobs, make_user, make_version
from tests.fake_model import error
from tests.judging.building import make_run, make_study
from tests.people import make_participant
from tests.privacy.routes import EVEN_IF_ARCHIVED, routes
from tests.privacy.steps import chat, tables_holding
from tests.privacy.test_routes import address, client_of

KEY = "sk-planted-0123456789abcdefghijklmnop"
# What reading leaves behind.
TRACES = {"accounts.Event", "accounts.Sighting", "sessions.Session", "privacy.Export", "privacy.Export_people"}
# Opening a page also notes who has it open, adds the built-in scripts, and brings models in step with the environment.
TRACES |= {"workshop.Attention", "sittings.Script", "llm.Endpoint", "llm.LanguageModel"}
OF_NO_PROJECT = {"accounts.User", "accounts.Link", "accounts.Event", "sessions.Session", "llm.Endpoint"}
OF_NO_PROJECT |= {"llm.LanguageModel", "auth.Permission", "contenttypes.ContentType"}


def rows():
    """A digest of each table that has any."""
    tables = [each for each in apps.get_models(include_auto_created=True) if each._meta.managed]
    each = "SELECT '{0.label}', md5(string_agg(t::text, '' ORDER BY t::text)) FROM \"{0.db_table}\" t"
    with connection.cursor() as cursor:
        cursor.execute(" UNION ALL ".join(each.format(table._meta) for table in tables))
        return {label: digest for label, digest in cursor.fetchall() if digest}


def changed(before):
    return {label for label, _ in before.items() ^ rows().items()}


def test_a_lab_shows_no_planted_text_as_code_and_is_archived_and_deleted(project, fake_model, monkeypatch, caplog):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    administrator = client_of(User.objects.create_user(name="Admin", is_administrator=True))
    build_lab(project, fake_model)
    person = Participant.objects.get(code=MARKER)
    _have_the_key_quoted_back(fake_model, person)
    plant(MARKER, "estuary", "accordion", "dinghy", "Tea or", "slowly", "careful", "long way")
    project.refresh_from_db()
    judge, desk = Judge.objects.filter(study__status="open", name__endswith="O1").first(), Client()
    desk.post(link_path(judge))
    own = [reverse(f"{each}", args=[token_of(person)]) for each in ("privacy:page", "interview:home", "answering:home")]

    pages = visit(desk, [judge.get_absolute_url()]) | visit(Client(), own)
    _archive(administrator, project, desk, judge, own)
    before = rows()
    pages |= visit(administrator, ["/"])

    assert changed(before) <= TRACES
    assert {at: status for at, (_, status, _) in pages.items() if status >= 400} == {}
    files = [(at, name, text) for at, (_, _, held) in pages.items() for name, text in held.items()]
    assert [(at, name, fault) for at, name, text in files for fault in faults_in(name, text)] == []
    assert len({route for route, _, held in pages.values() if "&lt;zz&gt;" in held.get("page.html", "")}) > 70
    assert sum(name.endswith(".csv") and "<zz>" in text for _, name, text in files) > 10
    for key in (KEY, API_KEY):
        assert [at for at, _, text in files if key in text] == [] and key not in caplog.text
        assert tables_holding(key) == set()
    _delete(administrator, project)


def _have_the_key_quoted_back(model, person):
    """The jobs that the lab left waiting are held back meanwhile."""
    waiting = list(Job.objects.filter(status="queued").values_list("pk", flat=True))
    Job.objects.filter(pk__in=waiting).update(status="paused")
    for status in (400, 401):
        model.reply = lambda request, status=status: error(status, f"Incorrect key: {os.environ['OPENAI_API_KEY']}")
        chat(User.objects.get(email=RESEARCHER), person)
    assert KEY in model.keys_seen and Call.objects.filter(error__contains="Incorrect key").exists()
    Job.objects.filter(pk__in=waiting).update(status="queued")


def _archive(administrator, project, desk, judge, own):
    administrator.post(reverse("administration:shelve", args=[project.pk]), {"archive": ""})
    before = rows()
    finish_jobs()
    in_project = {name: address(route, project=project.pk) for name, route in routes() if route.startswith("/p/")}
    assert {name for name, at in in_project.items() if administrator.post(at).status_code != 409} == EVEN_IF_ARCHIVED
    task = reverse("desk:task", args=[judge.pk, judge.tasks.first().pk])
    assert desk.post(task, {"text": "Is careful.\nIs calm."}).status_code == 409
    assert [Client().post(at).status_code for at in own] == [200, 409, 409]
    assert Client().get(reverse("bank:apply", args=[project.bank.pk])).status_code == 404
    assert changed(before) <= TRACES


def _delete(administrator, project):
    upload, page = Import.objects.get().upload_path, reverse("administration:delete", args=[project.pk])
    before = rows()
    assert {table._meta.label for table in paths_to_project()} - before.keys() <= {"validation.StoredReport"}
    assert "not the project" in administrator.post(page, {"name": "Lab"}).text and not changed(before)
    assert upload.exists()

    administrator.post(page, {"name": project.name})

    connection.check_constraints()
    assert rows().keys() <= OF_NO_PROJECT and not upload.exists()
    assert tables_holding(MARKER) == set() and not User.objects.filter(name__endswith="O1").exists()
    assert Event.objects.last().action == "project deleted"


def test_deleting_one_project_changes_no_row_of_another(client, project, researcher, fake_model):
    client.force_login(User.objects.create_user(name="Admin", is_administrator=True))

    def fill(user, of):
        make_study(make_run(user, versions=[make_version(of)], scenarios=1))
        chat(user, make_participant(of))

    fill(researcher, project)
    before, other = rows(), Project.objects.create(name="Other")
    fill(make_user(other, "researcher"), other)
    page = reverse("administration:delete", args=[other.pk])
    assert "first, which stops its work" in client.post(page, {"name": "Other"}).text

    client.post(reverse("administration:shelve", args=[other.pk]), {"archive": ""})
    client.post(page, {"name": "Other"})

    connection.check_constraints()
    assert changed(before) == {"accounts.Event", "accounts.User"}


def test_deleting_a_projects_row_never_needs_a_whole_table_to_be_searched(db):
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT confrelid::regclass::text, conname FROM pg_constraint WHERE contype = 'f' AND NOT EXISTS "
            "(SELECT FROM pg_index WHERE indrelid = conrelid AND indkey[0] = conkey[1] AND indpred IS NULL)"
        )
        without_index = cursor.fetchall()

    tables = {each._meta.db_table for each in paths_to_project()}
    assert without_index and [key for table, key in without_index if table in tables] == []
