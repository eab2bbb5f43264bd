import random
from collections import Counter
from datetime import timedelta
from decimal import Decimal

import pytest
from django.db import IntegrityError
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from characters.interviews.models import Participant
from simulacra_site.accounts.models import User
from simulacra_site.errors import UserError
from simulacra_site.llm.defaults import default_chat_model, default_embedding_model
from simulacra_site.llm.models import Endpoint
from simulacra_site.privacy.bank import asking, cohorts, grants
from simulacra_site.privacy.bank.models import Access, Bank, BankConsent, Cohort, Member, Request
from simulacra_site.privacy.bank.results import results_for
from simulacra_site.privacy.choices import choose_bank_tier
from simulacra_site.privacy.withdrawal import set_paused, withdraw
from tests.agents.steps import long_interview
from tests.factories import finish_jobs
from tests.fake_model import completion, prompt_of
from tests.people import make_participants
from tests.privacy.banking import TEA, join, make_access, make_bank, regrant
from tests.privacy.steps import own_page


@pytest.fixture
def bank(project, fake_model):
    return make_bank(project)


def approved(access, researcher, text=TEA):
    request = asking.ask_questions(access=access, tier=2, title="Drinks", text=text)
    asking.review(request=request, approve=True, by=researcher)
    finish_jobs()
    return Request.objects.get(pk=request.pk)


def rows(request, question=0):
    return [[cell.value for cell in row] for table in results_for(request)[question].tables for row in table.rows]


def test_from_setting_up_and_applying_to_a_report_that_the_participant_can_see(client, project, fake_model):
    make_bank(project).delete()
    people, outsider = make_participants(project, 10), Client()
    client.force_login(User.objects.create_user(name="Admin", is_administrator=True))
    model = default_chat_model()
    setup = {"title": "Town", "description": "Ours.", "method": "demographic", "model": model.pk, "is_open": "on"}
    client.post(reverse("banking:settings", args=[project.pk]), {**setup, "strata": "age", "instruments": "games"})
    client.post(own_page(people[0]), {"bank": "", "tier": 1})
    recorded = {"numbers": "1 - 9, 10", "tier": 1, "basis": "Clause 4."}
    done = client.post(reverse("banking:consent", args=[project.pk]), recorded, follow=True)
    assert "Recorded for 9 participants. 1 chose for themselves" in done.text
    assert [row[1:] for row in done.context["tiers"]] == [(10, 10), (0, 0), (0, 0)] and not Cohort.objects.exists()

    account = {"name": "Ines Vale", "email": "ines@example.org", "password": "a long enough phrase"}
    application = {"institution": "Far College", "purpose": "On giving.", "ethics": "B-1", "wanted": 3, "agreed": "on"}
    outsider.post(Bank.objects.get().get_absolute_url(), {**account, **application})
    access = Access.objects.get()
    assert outsider.get(reverse("bank:fixed", args=[access.pk])).status_code == 404
    assert "1 application to decide on" in client.get(project.get_absolute_url()).text
    terms = {"grant": "", "tier": 1, "until": timezone.localdate(), "limit": "2"}
    client.post(reverse("banking:decide", args=[project.pk, access.pk]), terms)
    report = outsider.post(reverse("bank:fixed", args=[access.pk]), {"instrument": "games"}).url
    assert "The agents are answering" in outsider.get(report).text
    finish_jobs()

    page = outsider.get(report).text
    assert "age: 35 to 54" in page and "Participant" not in page
    assert b'"age: 35 to 54",10,' in outsider.get(f"{report}files/question-1.csv").content
    assert "Ines Vale, Far College" in client.get(own_page(people[3])).text
    assert "On giving." in client.get(own_page(people[3], "use", Request.objects.get().run_id)).text
    assert "results for groups" in people[3].exports.get().what


def test_a_small_group_is_in_no_row_and_no_total_and_is_not_asked(bank, project, researcher, fake_model):
    join(project, 12, tier=2), join(project, 10, tier=2, gender="Male"), join(project, 9, tier=2, gender="other")
    join(project, 1, tier=1, gender="other"), make_participants(project, 3)
    fake_model.reply = lambda request: {"answer": "Tea" if "female" in prompt_of(request) else "Coffee"}

    request = approved(make_access(bank, 2), researcher)

    assert rows(request) == [
        ["gender: female", 12, 12, 0, 0],
        ["gender: male", 10, 0, 10, 0],
        ["All groups shown", 22, 12, 10, 0],
    ]
    assert len(fake_model.requests) == 22


def test_no_sums_or_differences_of_reports_single_out_fewer_than_ten(bank, project):
    """People who are in exactly the same published groups cannot be told apart by any arithmetic on them."""
    rng, everyone, groups = random.Random(4), [], set()
    for _ in range(12):
        everyone += join(project, rng.randint(3, 14), tier=rng.randint(1, 3), gender=rng.choice(["female", "male"]))
        Participant.objects.filter(pk=rng.choice(everyone).pk).update(state=rng.choice(["paused", "active"]))
        BankConsent.objects.create(participant=rng.choice(everyone), tier=rng.randint(0, 3))
        people = cohorts.available(bank)
        cohorts.form_cohorts(bank, people)
        for tier in (1, 2):
            asked = cohorts.reached(bank, people, tier)
            groups |= {frozenset(p for p in asked if p.demographics["gender"] == g) for g in ("female", "male")}

    alike = Counter(frozenset(group for group in groups if each in group) for each in set().union(*groups))
    assert len(alike) >= 3 and min(alike.values()) >= 10


def test_a_cohort_is_not_asked_if_individual_answers_would_leave_a_few_of_it_exposed(bank, project, researcher):
    people, access = join(project, 10, tier=2), make_access(bank, 2)
    approved(access, researcher)

    choose_bank_tier(participant=people[0], tier=3)

    with pytest.raises(UserError, match="No group of 10"):
        approved(access, researcher)


def test_someone_whose_long_transcript_may_not_be_embedded_is_passed_over(project, fake_model, monkeypatch):
    bank, embedder = make_bank(project, method="interview"), default_embedding_model()
    [short], [long] = make_participants(project, 1), make_participants(project, 1, exchanges=long_interview(200))
    for each in (short, long):
        choose_bank_tier(participant=each, tier=3)
    embedder.endpoint = Endpoint.objects.create(name="Elsewhere", base_url=f"{fake_model.url}/other")
    monkeypatch.setattr("experiments.casting.default_embedding_model", lambda: embedder)

    request = asking.ask_questions(access=make_access(bank, 3), tier=3, title="Drinks", text=TEA)

    assert [item.subject for item in request.run.items.all()] == [short.pk]


def test_a_withdrawal_retires_the_report_and_the_next_lacks_the_whole_cohort(client, bank, project, researcher):
    people, access = join(project, 20, tier=2), make_access(bank, 2)
    before = approved(access, researcher)
    client.force_login(access.user)
    assert rows(before)[0][1] == 20

    withdraw(participant=people[0])

    page = client.get(before.get_absolute_url()).text
    assert "This report is retired" in page and "female" not in page
    assert "1 retired report" in client.get("/", follow=True).text
    assert client.get(f"{before.get_absolute_url()}files/question-1.csv").status_code == 404
    assert rows(approved(access, researcher))[0][1] == 10


def test_leaving_the_bank_retires_and_stops_a_request(bank, project, fake_model, django_capture_on_commit_callbacks):
    people = join(project, 10, tier=1)
    request = asking.ask_fixed(access=make_access(bank, 1), instrument="games")

    with django_capture_on_commit_callbacks(execute=True):
        choose_bank_tier(participant=people[0], tier=0)
    finish_jobs()

    request.refresh_from_db()
    assert request.status == "retired" and fake_model.requests == []


def test_a_cohort_is_left_out_whole_if_one_of_it_was_not_asked(bank, project, researcher, fake_model):
    people, access = join(project, 20, tier=2), make_access(bank, 2)
    request = asking.ask_questions(access=access, tier=2, title="Drinks", text=TEA)
    asking.review(request=request, approve=True, by=researcher)
    set_paused(participant=people[0], paused=True, by=None)
    fake_model.reply = lambda request: completion(None, refusal="No.")
    finish_jobs()

    request = Request.objects.get()
    assert rows(request) == [["gender: female", 10, 0, 0, 10]]
    assert "Left out: 10 agents" in results_for(request)[0].warnings[0]


def test_proposed_questions_reach_nobody_until_a_researcher_approves(client, bank, project, researcher, fake_model):
    join(project, 10, tier=2)
    access = make_access(bank, 2)
    client.force_login(access.user)
    propose = reverse("bank:propose", args=[access.pk])
    refused = client.post(propose, {"title": "Drinks", "text": f"{TEA}\r\n\r\nTell me your story."}).text
    assert "Question 2 needs options" in refused and "Tell me your story." in refused
    client.post(propose, {"title": "Drinks", "text": TEA})
    client.force_login(researcher)
    review = reverse("banking:review", args=[project.pk, Request.objects.get().pk])

    client.post(review, {"decline": "", "note": "Too personal."})
    assert "reviewed these questions already" in client.post(review, {"approve": ""}).text
    finish_jobs()

    assert Request.objects.get().note == "Too personal." and fake_model.requests == []


def test_open_questions_reach_only_those_who_agreed_and_only_while_they_do(bank, project, fake_model):
    willing, _ = join(project, 2, tier=3), join(project, 10, tier=2)
    fake_model.reply = lambda request: "By the river."
    ours, theirs = (
        asking.ask_questions(access=make_access(bank, 3), tier=3, title="Home", text="Where is home?") for _ in range(2)
    )
    finish_jobs()
    ours, theirs = (Request.objects.get(pk=each.pk) for each in (ours, theirs))

    assert [row[1:] for row in rows(ours)] == [["By the river.", "Answered"]] * 2
    assert not {row[0] for row in rows(ours)} & {row[0] for row in rows(theirs)}
    choose_bank_tier(participant=willing[0], tier=2)
    assert len(rows(ours, 1)) == 1 and "has since paused or left" in results_for(ours)[0].warnings[0]


def test_the_limit_holds_over_all_requests_and_a_higher_one_lets_the_work_go_on(project, researcher, fake_model):
    join(project, 10, tier=2)
    access = make_access(make_bank(project, price=100), 2, limit="0.01")
    with pytest.raises(UserError, match="would cost more than the limit has left"):
        approved(access, researcher)
    regrant(access, 2, limit="1")
    fake_model.reply = lambda request: completion('{"answer": "Tea"}', usage=(700, 10))

    first, second = approved(access, researcher), approved(access, researcher)

    assert (first.run.job.status, second.run.job.status) == ("finished", "paused")
    assert Decimal("0.71") < grants.spent(access) <= 1 and results_for(second) == []
    with pytest.raises(UserError, match="has not ended"):
        asking.ask_fixed(access=access, instrument="games")
    regrant(access, 2, limit="2")
    finish_jobs()
    assert grants.spent(access) == Decimal("1.42")


def test_expiry_and_revocation_end_access(bank, project, researcher, fake_model):
    join(project, 10, tier=2)
    expired, revoked = make_access(bank, 2), make_access(bank, 1)
    proposal = asking.ask_questions(access=expired, tier=2, title="Drinks", text=TEA)
    asking.ask_fixed(access=revoked, instrument="games")

    Access.objects.filter(pk=expired.pk).update(expires_at=timezone.now() - timedelta(seconds=1))
    grants.refuse(access=revoked, by=researcher)

    with pytest.raises(UserError, match="has ended"):
        asking.review(request=proposal, approve=True, by=researcher)
    finish_jobs()
    assert fake_model.requests == []


def test_a_fact_is_offered_as_a_stratum_once_and_is_found_under_either_name():
    facts = {"Sex": "Female", "race": "White", "ethnicity": "Irish", "age": "34"}

    assert cohorts.names_to_split_by(facts) == {"gender", "race", "ethnicity", "age"}
    assert cohorts.stratum_of(Participant(demographics=facts), ["sex", "age"]) == "sex: female; age: under 35"


def test_strata_and_cohorts_are_fixed_once_used(client, bank, project):
    join(project, 10, tier=1)
    asking.ask_fixed(access=make_access(bank, 1), instrument="games")
    client.force_login(User.objects.create_user(name="Admin", is_administrator=True))
    changed = {"title": "New", "description": "Ours.", "method": "demographic", "model": bank.model_id}

    client.post(reverse("banking:settings", args=[project.pk]), {**changed, "strata": "age", "instruments": "games"})

    assert Bank.objects.values_list("title", "strata").get() == ("New", ["gender"])
    with pytest.raises(IntegrityError, match="append-only"):
        Member.objects.all().delete()


def test_applying_with_someones_address_gives_no_way_into_their_account(client, bank):
    User.objects.create_user("head@example.org", name="Head", is_administrator=True)
    account = {"name": "Head", "email": "HEAD@example.org", "password": "a long enough phrase"}
    application = {"institution": "Far College", "purpose": "On tea.", "ethics": "B-1", "wanted": 1, "agreed": "on"}

    page = client.post(bank.get_absolute_url(), {**account, **application})

    assert "already exists" in page.text and "On tea." in page.text and not Access.objects.exists()
