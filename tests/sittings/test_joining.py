import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.urls import reverse

from characters.interviews.access import token_of
from characters.interviews.participants import enrol
from characters.interviews.sittings import consent, conversation
from characters.interviews.sittings.board import strata_of
from characters.interviews.sittings.invitations import Invitee, invite, link_of, mail_links
from characters.interviews.sittings.models import Mishap, Round, Sitting
from characters.interviews.sittings.quotas import free_place, set_quotas
from characters.interviews.sittings.rounds import set_open
from simulacra_site.errors import UserError
from simulacra_site.jobs.models import Item
from simulacra_site.llm.models import Endpoint
from simulacra_site.privacy.withdrawal import withdraw
from simulacra_site.tables.reader import read_table
from tests.factories import finish_jobs
from tests.sittings.steps import address, begun, current, fresh, invited, say, set_terms, speech_model


def page_of(round, route, *arguments):
    return reverse(f"interviews:{route}", args=[round.project_id, *(arguments or [round.pk])])


def test_the_consent_names_every_endpoint_and_what_becomes_of_audio(round, researcher):
    listener = Endpoint.objects.create(name="Ears", base_url="http://127.0.0.1:9/v1")
    round.transcription_model = speech_model("transcription", listener)
    set_terms(round, researcher, keeps_audio=True)
    agreed = begun(round).participant.consents.get()

    assert set(agreed.endpoints) == {listener.pk, round.chat_model.endpoint_id}
    assert (agreed.version, agreed.keeps_audio) == (2, True)
    assert "Ears (127.0.0.1), whose AI models may use it to turn your speech into text" in agreed.text
    assert "recordings of your voice are kept" in agreed.text
    assert "interviewed by an AI" in agreed.text


def test_a_changed_form_must_be_agreed_again_and_the_answer_in_hand_is_kept(
    client, sitting, round, researcher, fake_model
):
    assert set_terms(round, researcher).number == 1
    set_terms(round, researcher, wording="We study lives, and publish.")
    say(sitting, "On a farm.")

    assert (sitting.turns.first().answer, fake_model.requests) == ("On a farm.", [])
    assert "has changed since you agreed" in client.get(address(sitting, "talk"), follow=True).text
    assert "changed while you were reading" in client.post(address(sitting, "consent"), {"agree": "1"}).text
    for _ in range(2):
        client.post(address(sitting, "consent"), {"agree": "2"})
    assert [each.version for each in sitting.participant.consents.all()] == [2, 1]
    assert client.get(address(sitting, "talk")).status_code == 200


def test_nothing_is_asked_or_stored_before_consent(client, round):
    sitting = invited(round)
    client.post(address(sitting, "about"), {"age": "40"})
    client.post(address(sitting))
    assert "not to take part" in client.post(address(sitting, "consent"), {"decline": ""}, follow=True).text

    sitting = fresh(sitting)
    assert (sitting.participant.demographics, sitting.turns.count(), sitting.participant.consents.count()) == ({}, 0, 0)


def test_what_they_say_of_themselves_replaces_what_the_lab_entered(client, round):
    sitting = begun(round, demographics={"sex": "F", "age": "30-39", "ethnicity": "White", "region": "north"})
    assert 'value="30-39"' in client.get(address(sitting, "about")).text
    client.post(address(sitting, "about"), {"age": "34", "gender": "woman", "ideology": "moderate", "persona": "Me."})

    participant = fresh(sitting).participant
    assert participant.demographics == {
        "region": "north",
        "age": "34",
        "gender": "woman",
        "political ideology": "moderate",
    }
    assert participant.persona == "Me."


def test_a_model_outside_their_consent_is_not_sent_their_answer(sitting, round, fake_model):
    stranger = Endpoint.objects.create(base_url=fake_model.url + "/other")
    Round.objects.update(chat_model=speech_model("chat", stranger, context_tokens=8000))
    say(sitting, "On a farm.")

    assert (fake_model.requests, current(sitting).block) == ([], 1)
    assert "consent" in Mishap.objects.get(step="decide").cause


def test_a_quota_holds_when_everyone_agrees_at_once(transactional_db, round):
    set_quotas(round, {"Rural": 2})
    sittings = [invited(round, name=str(number), stratum="rural") for number in range(8)]
    together = threading.Barrier(len(sittings))

    def try_to_agree(sitting):
        try:
            connection.ensure_connection()
            together.wait()
            consent.agree(sitting, version="1")
        except UserError as error:
            return str(error)
        finally:
            connection.close()

    with ThreadPoolExecutor(len(sittings)) as pool:
        refusals = list(filter(None, pool.map(try_to_agree, sittings)))

    assert len(refusals) == 6
    [stratum] = strata_of(round)
    assert (stratum.name, stratum.taken, stratum.invited, stratum.is_full) == ("Rural", 2, 8, True)


def test_a_place_comes_free_by_withdrawal_or_by_the_researcher(client, round, researcher):
    set_quotas(round, {"": 1})
    first, second, third = begun(round, name="A"), invited(round, name="B"), invited(round, name="C")
    say(first, "On a farm.")
    assert "all the people it needs" in client.get(address(second, "consent"), follow=True).text

    free_place(first)
    consent.agree(second, version="1")
    with pytest.raises(UserError, match="all the people"):
        consent.agree(first, version="1")
    withdraw(participant=second.participant, by=researcher)
    consent.agree(first, version="1")

    assert conversation.may_talk(fresh(first))
    assert first.turns.first().answer == "On a farm."
    assert client.get(address(second)).url == reverse("privacy:page", args=[token_of(second.participant)])
    set_quotas(round, {})
    set_open(round, is_open=False)
    assert "not taking anyone more" in client.get(address(third)).text
    assert client.get(address(first, "talk")).status_code == 200


def test_people_the_project_knows_are_not_enrolled_twice(round, project):
    [known] = enrol(project, [{"code": "P7"}])
    people = [Invitee(code="p7", email="a@example.org"), Invitee(email="b@example.org")]
    sittings, _ = invite(round, people)

    assert sittings[0].participant == known
    assert invite(round, [Invitee(email="A@example.org"), *people[1:]]) == ([], 2)
    assert project.participants.count() == 2


def test_someone_known_by_their_address_gains_the_code_that_joins_files_about_them(round, project):
    [known, _, gone] = enrol(project, [{"email": "a@example.org"}, {"email": "b@example.org"}, {"code": "P8"}])
    withdraw(participant=gone)
    invite(round, [Invitee(code="P7", email="a@example.org")])

    assert project.participants.get(code="P7") == known
    with pytest.raises(UserError, match="was that of Participant 3"):
        invite(round, [Invitee(code="P8", email="b@example.org")])


def test_two_codes_at_a_known_address_are_two_people(round, project):
    enrol(project, [{"email": "home@example.org"}])
    sittings, _ = invite(round, [Invitee(code=code, email="home@example.org") for code in ("P1", "P2")])

    assert [each.participant.code for each in sittings] == ["P1", "P2"]


@pytest.mark.parametrize("was_known", [False, True])
def test_an_old_list_does_not_invite_again_someone_who_withdrew(round, project, was_known):
    if was_known:
        enrol(project, [{"code": "P7"}])
    gone = invited(round, email="ines@example.org", code="P7" if was_known else "")
    withdraw(participant=gone.participant)

    with pytest.raises(UserError, match="was that of Participant 1, who has withdrawn"):
        invite(round, [Invitee(name="Ines Calloway", email="Ines@example.org"), Invitee(email="new@example.org")])
    assert project.participants.count() == 1


def test_a_replaced_link_opens_nothing(client, sitting, round, researcher):
    old = [address(sitting, "answers"), reverse("privacy:page", args=[token_of(sitting.participant)])]
    client.force_login(researcher)
    client.post(page_of(round, "sitting", sitting.pk), {"replace": ""})

    assert [client.get(each).status_code for each in [*old, "/take-part/x.y/"]] == [404, 404, 404]
    assert client.get(address(fresh(sitting), "answers")).status_code == 200


def test_links_are_mailed_and_reminders_spare_those_who_declined(client, round, researcher, settings, mailoutbox):
    settings.EMAIL_HOST = "mail.invalid"
    client.force_login(researcher)
    for name in ("a", "b"):
        client.post(page_of(round, "invite"), {"one": "", "one-email": f"{name}@example.org", "one-mail": "on"})
    finish_jobs()
    first, second = Sitting.objects.order_by("participant__number")
    consent.decline(second)
    client.post(page_of(round, "board"), {"remind": ""})
    finish_jobs()

    assert [message.to for message in mailoutbox] == [["a@example.org"], ["b@example.org"], ["a@example.org"]]
    assert link_of(first.participant) in mailoutbox[0].body
    assert first.mailed_at


def test_a_failed_message_shows_on_the_board_without_the_address(client, round, researcher, settings, monkeypatch):
    def refuse(message):
        raise OSError(f"{message.to} is unknown")

    settings.EMAIL_HOST = "mail.invalid"
    monkeypatch.setattr("django.core.mail.EmailMessage.send", refuse)
    mail_links(round, [invited(round, email="ines@example.org")], by=researcher)
    finish_jobs()
    client.force_login(researcher)

    assert "could not be sent" in client.get(page_of(round, "board")).text
    assert "Participant 1" in Item.objects.get().error
    assert "ines@" not in Item.objects.get().error


def test_without_mail_the_links_are_downloaded_by_researchers_only(client, round, researcher, reviewer):
    sitting = invited(round, name="=Ines()")
    client.force_login(researcher)
    [row] = read_table(client.get(page_of(round, "links")).content, "links.csv").rows
    assert (row.cells[2], row.cells[-1]) == ("=Ines()", link_of(sitting.participant))

    client.force_login(reviewer)
    pages = [page_of(round, "links"), page_of(round, "board"), page_of(round, "sitting", sitting.pk)]
    assert {client.get(each).status_code for each in pages} == {404}


def test_a_researcher_ends_a_stalled_interview_without_its_draft(client, sitting, round, researcher):
    say(sitting, "On a farm.")
    conversation.tick(sitting, current(sitting).pk, draft="Never sent")
    client.force_login(researcher)
    client.post(page_of(round, "sitting", sitting.pk), {"end": ""})

    transcript = sitting.participant.transcripts.get()
    assert [each["answer"] for each in transcript.exchanges] == ["On a farm."]
    assert "ended at question 2 of 3" in transcript.source
