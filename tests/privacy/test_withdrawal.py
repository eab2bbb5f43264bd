import threading

import pytest
from django.apps import apps
from django.db import IntegrityError, connection, connections, models, transaction
from django.test.utils import isolate_apps
from django.urls import reverse

from characters.interviews.models import Answer, Participant
from experiments.instruments.registry import INSTRUMENTS
from experiments.instruments.replication_designs import DESIGNS
from experiments.launching import launch_run
from experiments.models import Response
from judging.models import Case, Packet, Study
from simulacra_site.dashboard.administration.projects import archive
from simulacra_site.jobs.models import Job
from simulacra_site.llm.defaults import default_chat_model
from simulacra_site.llm.models import Call
from simulacra_site.privacy import paths, withdrawal
from simulacra_site.privacy.barrier import NAME
from simulacra_site.privacy.holdings import HOLDINGS, UNLINKED, Fate, fate_of
from simulacra_site.privacy.models import Withdrawal
from simulacra_site.privacy.register import register, register_path, registered
from simulacra_site.privacy.withdrawal import reapply_withdrawals, set_paused, withdraw
from simulacra_site.transfer.folders.registry import KINDS
from simulacra_site.transfer.folders.verifying import verify_folder
from simulacra_site.transfer.folders.writing import export_folder
from simulacra_site.transfer.importing import read_location
from simulacra_site.transfer.people.arrivals import Choice
from simulacra_site.transfer.people.storing import Terms, store
from simulation.chat.conversations import say
from simulation.models import Conversation
from tests.factories import finish_jobs, make_user, make_version, wait_until
from tests.people import make_answer
from tests.privacy.steps import MARKER, OTHERS_MARKER, chat, own_page, start_chat, start_run, tables_holding


def test_every_table_that_leads_to_a_person_has_an_erasure_rule():
    """If this fails, add the model to simulacra_site/privacy/holdings.py."""
    assert {table._meta.label for table in paths.routes()} == set(HOLDINGS)


def test_every_other_table_is_declared_to_keep_nothing_of_a_person():
    """If this fails, give the model a link to the people in it, or a reason in simulacra_site/privacy/holdings.py."""
    others = [table._meta.label for table in apps.get_models(include_auto_created=True) if table not in paths.routes()]
    assert sorted(others) == sorted(" ".join(UNLINKED.values()).split())


def test_a_new_model_is_found_however_it_leads_to_a_person(monkeypatch):
    with isolate_apps("simulation") as registry:

        def table(name, **fields):
            meta = type("Meta", (), {"app_label": "simulation"})
            return type(name, (models.Model,), {"__module__": __name__, "Meta": meta, **fields})

        diary = table("Diary", owner=models.ForeignKey(Participant, models.PROTECT, related_name="+"))
        page = table("Page", diary=models.ForeignKey(diary, models.PROTECT))
        sketch = table("Sketch", subject=models.UUIDField())
        table("Pencil")
        monkeypatch.setattr(paths, "apps", registry)

        assert paths.routes.__wrapped__() == {diary: "owner", page: "diary__owner", sketch: "subject"}


def test_every_table_that_names_a_person_is_barred_to_the_withdrawn(person):
    with connection.cursor() as cursor:
        cursor.execute("SELECT tgrelid::regclass::text FROM pg_trigger WHERE tgname = %s", [NAME])
        barred = {table for (table,) in cursor.fetchall()}
    naming = [table for table in paths.routes() if paths.naming_fields(table) and fate_of(table) != Fate.KEPT]
    assert barred == {table._meta.db_table for table in [*naming, Participant]}

    withdraw(participant=person)
    for write in (
        person.save,
        lambda: make_answer(person, "age", MARKER),
        lambda: Conversation.objects.create(project=person.project, started_by_id=person.pk, subjects=[person.pk]),
    ):
        with pytest.raises(IntegrityError, match="has withdrawn"), transaction.atomic():
            write()


def test_a_call_in_flight_keeps_its_cost_and_writes_nothing_back(transactional_db, person, other, researcher, parrot):
    run = start_run(researcher, person, other, concurrency=1)
    repeat = parrot.reply

    def withdraw_meanwhile(request):
        if MARKER in str(request):
            withdraw(participant=person)
            connections.close_all()
        return repeat(request)

    parrot.reply = withdraw_meanwhile
    finish_jobs()

    run.job.refresh_from_db()
    assert (run.job.status, run.job.done, run.job.failed) == ("finished", 4, 0)
    assert list(Response.objects.values_list("subjects", flat=True)) == [[other.pk]] * 2
    assert set(Call.objects.filter(subjects=[person.pk]).values_list("reply", "input_tokens")) == {("", 100)}
    assert tables_holding(MARKER) == set()


def test_a_write_that_began_before_the_withdrawal_is_erased_with_the_rest(transactional_db, person):
    def in_another_session():
        withdraw(participant=person)
        connections.close_all()

    def is_waiting():
        with connection.cursor() as cursor:
            cursor.execute("SELECT EXISTS (SELECT FROM pg_locks WHERE NOT granted)")
            return cursor.fetchone()[0]

    withdrawing = threading.Thread(target=in_another_session)
    with transaction.atomic():
        Conversation.objects.create(
            project=person.project, started_by=make_user(person.project), subjects=[person.pk], title=MARKER
        )
        withdrawing.start()
        wait_until(is_waiting, 30)
    withdrawing.join()

    assert tables_holding(MARKER) == set()


def test_waiting_work_on_them_alone_is_cancelled_and_its_title_erased(person, researcher, parrot):
    conversation = start_chat(researcher, person)
    Conversation.objects.update(title=MARKER)
    conversation.refresh_from_db()
    turn, run = say(conversation=conversation, text="Hello", by=researcher), start_run(researcher, person)

    withdraw(participant=person)
    finish_jobs()

    assert set(Job.objects.filter(pk__in=[turn.pk, run.job_id]).values_list("status", flat=True)) == {"cancelled"}
    assert parrot.requests == [] and tables_holding(MARKER) == set()


def test_a_run_that_stopped_for_a_paused_person_finishes_when_they_withdraw(person, other, researcher):
    run = start_run(researcher, person, other)
    set_paused(participant=person, paused=True, by=None)
    finish_jobs()

    withdraw(participant=person)
    finish_jobs()

    assert Job.objects.get(pk=run.job_id).status == "finished"


def test_a_stopped_run_in_an_archived_project_does_not_hold_up_the_erasure(project, person, other, researcher):
    start_run(researcher, person, other)
    set_paused(participant=person, paused=True, by=None)
    finish_jobs()
    archive(project=project, by=researcher)

    assert withdraw(participant=person).erased_at
    assert not tables_holding(MARKER)


def test_packets_and_all_that_hangs_from_them_go(person, project, researcher):
    version = make_version(project)
    settings = {"fit_scale": [], "similarity_scale": [], "guidelines": {}}
    study = Study.objects.create(project=project, number=1, created_by=researcher, **settings)
    case = Case.objects.create(study=study, version=version, character=version.character, name="Case")
    portfolio = Packet.objects.create(case=case, kind="describe", content=MARKER, subjects=[person.pk])
    Packet.objects.create(case=case, kind="fit", content=MARKER, portfolio=portfolio)

    withdraw(participant=person)

    assert not Packet.objects.exists() and Case.objects.exists()


def test_reports_say_so_and_the_export_still_verifies(client, person, other, researcher, tmp_path):
    shared, alone = start_run(researcher, person, other), start_run(researcher, person)
    finish_jobs()
    client.force_login(researcher)
    assert "withdrew" not in client.get(shared.get_absolute_url()).text

    withdraw(participant=person)

    for run in (shared, alone):
        page = client.get(run.get_absolute_url()).text
        assert f"1 participant withdrew from run {run.number}" in page and "Participant 1" not in page
        run.refresh_from_db()
        export_folder(kind=KINDS["run"], record=run, user=researcher, path=tmp_path / str(run.number))
        assert verify_folder(tmp_path / str(run.number)).problems == []
    compared = client.get(reverse("runs:compare", args=[person.project_id]), {"run": [1, 2]})
    assert "1 participant withdrew from run 1" in compared.text
    erased = Call.objects.filter(subjects=[person.pk]).first()
    assert "was erased" in client.get(reverse("ledger:call", args=[person.project_id, erased.pk])).text


def test_the_researcher_is_told_which_exports_held_them(client, project, person, other, researcher, tmp_path):
    with_them, without = start_run(researcher, person, other), start_run(researcher, other)
    conversation = chat(researcher, person)
    client.force_login(researcher)
    for run in (with_them, without):
        client.get(reverse("runs:file", args=[project.pk, run.pk, "outcomes.csv"]))
    client.get(reverse("chat:export", args=[project.pk, conversation.pk, "txt"]))
    export_folder(kind=KINDS["run"], record=with_them, user=researcher, path=tmp_path)
    page = reverse("consent:person", args=[project.pk, person.pk])

    assert "Nothing was erased" in client.post(page, {"withdraw": "", "number": "2"}).text
    listed = client.post(page, {"withdraw": "", "number": "1"}, follow=True)

    assert [each.what for each in listed.context["exports"]] == [
        "the folder of run 1",
        "export.txt from a conversation",
        "outcomes.csv from run 1",
    ]
    assert Withdrawal.objects.get().recorded_by == researcher and tables_holding(MARKER) == set()
    assert "Participant 1 has withdrawn" in client.get(project.get_absolute_url()).text
    client.post(page, {"settle": ""})
    assert "Participant 1 has withdrawn" not in client.get(project.get_absolute_url()).text


def test_a_report_that_set_their_answers_beside_characters_says_so_and_its_export_is_listed(
    client, project, person, other, researcher
):
    options = {"study": next(iter(DESIGNS))}
    cast = {"versions": [make_version(project)], "methods": ["prompt"], "options": options}
    run = launch_run(project=project, started_by=researcher, instrument="replications", **cast)
    finish_jobs()
    key, question = next(iter(INSTRUMENTS["replications"].battery(run).questions.items()))
    make_answer(person, key, 1, instrument="replications", question=question.text)
    client.force_login(researcher)
    client.get(reverse("runs:file", args=[project.pk, run.pk, "outcomes.csv"]))
    assert "beside those of invented characters" in client.get(own_page(person, "held")).text

    withdraw(participant=person), withdraw(participant=other)

    assert "1 participant withdrew from run 1" in client.get(run.get_absolute_url()).text
    assert (person.exports.count(), other.exports.count()) == (1, 0)


def test_nothing_stays_of_an_imported_transcript_or_its_files_name(project, researcher, parrot, tmp_path):
    file = tmp_path / f"{MARKER}.txt"
    file.write_text(f"Interviewer: Where is home?\nAda {MARKER}: In {MARKER}.\n" * 3)
    terms = Terms("Clause 4.", [default_chat_model().endpoint], "redacted")
    choices = {file.name: Choice(speakers=[f"Ada {MARKER}"])}
    store(read_location(str(file)), choices, terms, project=project, user=researcher)
    assert "interviews_transcript" in tables_holding(MARKER)

    withdraw(participant=project.participants.get())
    again = store(read_location(str(file)), choices, terms, project=project, user=researcher)

    assert again.withdrawn == 1 and tables_holding(MARKER) == set()


def test_a_restored_database_is_erased_again(person, other, researcher):
    chat(researcher, person)
    with transaction.atomic():
        withdrew_at = withdraw(participant=person).created_at
        transaction.set_rollback(True)
    assert tables_holding(MARKER)

    assert reapply_withdrawals() == [person]

    person.refresh_from_db()
    assert person.withdrawn_at == person.withdrawal.created_at == withdrew_at
    assert tables_holding(MARKER) == set() and tables_holding(OTHERS_MARKER)
    assert reapply_withdrawals() == []


def test_an_erasure_that_was_cut_short_and_a_lost_register_are_mended_at_the_next_start(person, monkeypatch):
    make_answer(person, "town", MARKER)
    with monkeypatch.context() as crash, pytest.raises(ZeroDivisionError):
        crash.setattr(withdrawal, "erase", lambda participant: 1 / 0)
        withdraw(participant=person)
    register_path().unlink()
    assert Answer.objects.exists()

    reapply_withdrawals()

    assert tables_holding(MARKER) == set() and set(registered()) == {person.pk}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_register_survives_an_editor(person, other, encoding):
    register_path().write_text(f"Withdrawn:\r\n\r\n{str(person.pk).upper()}", encoding=encoding)

    register({other.pk: None})

    assert set(registered()) == {person.pk, other.pk}
