"""Visits by those who are not in the lab. Each is given the inspector, the lab, and a way to open a browser."""

from django.urls import reverse
from django.utils import timezone

from characters.interviews.access import token_of
from characters.interviews.models import Participant
from characters.interviews.sittings.models import Round
from experiments.waves import surveys
from experiments.waves.parts import frozen_part
from judging.pool import link_path
from judging.recruiting import recruiting_path, set_up_recruiting
from simulacra_site.accounts.links import invite, issue_link
from simulacra_site.accounts.links import token_of as token_of_link
from simulacra_site.accounts.models import Link
from simulacra_site.llm.defaults import default_chat_model
from simulacra_site.privacy.bank.models import Access, Request
from tests.backup.known import MARKER
from tests.factories import finish_jobs
from tests.judging.building import finish, judge_named, make_run, make_study, work
from tests.privacy.banking import TEA, regrant
from tests.privacy.steps import own_page
from tests.sittings.steps import address, invited, say


def stranger(tour, lab, open_page):
    page = open_page()
    links = {
        "accounts:invitation": invite(project=lab.project, label="Noor", roles=["reviewer"], by=lab.researcher),
        "accounts:reset": issue_link(Link.Purpose.RESET, user=lab.researcher),
    }
    tour.walk(page, reverse("accounts:sign-in"), *(reverse(name, args=[token_of_link(links[name])]) for name in links))
    tour.visit(page, reverse("accounts:enter", args=["spent"]), "spent-link")
    tour.visit(page, reverse("accounts:invitation", args=["spent"]), "refusal")
    tour.visit(page, "/nowhere/", "404")
    page.goto(reverse("accounts:sign-in"))
    page.locator("main input:visible").first.fill("nobody@example.org")
    page.locator("[type=password]").fill("a guess")
    tour.press(page, "wrong-password")
    for template in ("403.html", "500.html"):
        tour.stage(page, template)
    tour.stage(page, "503.html", was_form=True)
    tour.stage(page, "accounts/leaving.html", university="Far College", address="/")
    # On loopback this one sends itself at once.
    tour.stage(page, "accounts/enter.html", link=issue_link(Link.Purpose.SIGN_IN, user=lab.researcher))


def judge(tour, lab, open_page):
    study = make_study(make_run(lab.researcher, versions=lab.cast()[:1], scenarios=1), briefed=False, guesses=1)
    observer, reader = judge_named(study, "O1"), judge_named(study, "R1")
    page = open_page()
    tour.visit(page, observer.get_absolute_url(), "without-link")
    tour.visit(page, link_path(observer))
    tour.press(page)
    tour.press(page)
    page.check("[name=understood]")
    tour.press(page)
    tour.press(page, "practice-refused")

    now, desk = timezone.now(), open_page()
    study.judges.update(consented_at=now, briefed_at=now, practised_at=now)
    tour.visit(page, observer.get_absolute_url(), "describing")
    desk.goto(link_path(reader))
    tour.press(desk, "story")
    for each in study.judges.all():
        each.seats.update(qualified_at=now)
    tour.visit(desk, reader.get_absolute_url(), "reacting")
    work(judge_named(study, "O1"))
    tour.visit(page, observer.get_absolute_url(), "waiting")
    for name in ("O2", "R1", "R2"):
        work(judge_named(study, name), only=["describe", "react"])
    tour.visit(desk, reader.get_absolute_url(), "scoring-fit")
    tour.visit(page, observer.get_absolute_url(), "scoring-similarity")
    work(judge_named(study, "O1"), only=["similarity"])
    tour.visit(page, observer.get_absolute_url(), "guessing")
    finish(study, score=lambda task: 2)
    tour.walk(page, observer.get_absolute_url(), reverse("desk:leave", args=[observer.pk]))
    page.goto(reverse("desk:leave", args=[observer.pk]))
    tour.press(page, "left", "button.danger")
    tour.stage(page, "judging/desk/not_saved.html", judge=reader, typed="I would feel uneasy, and wait.")
    set_up_recruiting(study=study, places=1, completion_code="C0DE", by=lab.researcher)
    study.refresh_from_db()
    tour.visit(open_page(), recruiting_path(study))


def interviewee(tour, lab, open_page):
    round, page = Round.objects.get(), open_page()
    sitting = invited(round)
    tour.visit(page, address(sitting))
    tour.press(page, "declined", "[name=decline]")
    page.goto(address(sitting, "consent"))
    tour.press(page)
    tour.press(page, "welcome")
    tour.press(page, "talk", "main button:not(.primary)")
    page.get_by_role("button", name="Answer by voice").click()
    tour.inspect(page, "microphone")
    sitting.refresh_from_db()
    say(sitting, "By the estuary, where my uncle mended nets.")
    tour.visit(page, address(sitting, "answers"))
    tour.visit(page, address(Participant.objects.get(code=MARKER).sitting), "finished")


def respondent(tour, lab, open_page):
    person, page = invited(Round.objects.get(), name="Ravi Lund").participant, open_page()
    parts = [frozen_part(lab.project, name, {}) for name in ("Home", "Habits")]
    survey = surveys.create_survey(project=lab.project, name="At home", parts=parts, by=lab.researcher)
    terms = {"wording": "We ask about life at home.", "endpoints": [default_chat_model().endpoint]}
    surveys.save_consent_form(survey, by=lab.researcher, **terms)
    surveys.add_participants(survey, [person])
    tour.visit(page, reverse("answering:home", args=[token_of(person)]))
    tour.press(page, button="main .button.primary")
    tour.press(page, "agreed")
    if page.locator("main .button.primary").count():
        tour.press(page, "choice", "main .button.primary")
    for _ in range(3):
        page.locator(".options input").first.check()
        with page.expect_navigation():
            page.locator("[name=next]").click()
    page.fill("#typed", "99")
    tour.press(page, "number-refused")
    context = {"token": token_of(person), "cause": "This survey has closed.", "typed": "By the sea."}
    tour.stage(page, "waves/answering/not_saved.html", **context)


def participant(tour, lab, open_page):
    page = open_page()
    tour.walk(page, own_page(Participant.objects.get(code=MARKER)))
    tour.visit(page, own_page(Participant.objects.get(state="withdrawn")), "withdrawn")


def applicant(tour, lab, open_page):
    outside, inside = open_page(), open_page(lab.administrator)
    tour.visit(outside, lab.project.bank.get_absolute_url())
    typed = {"name": "Noor Haddad", "email": "noor@example.org", "institution": "Far College"}
    for name, text in (typed | {"purpose": "On tea.", "ethics": "Far College, B-1"}).items():
        outside.fill(f"[name={name}]", text)
    for box in outside.locator("[type=password]").all():
        box.fill("a long way round the estuary")
    outside.check("[name=wanted][value='2']")
    outside.check("[name=agreed]")
    tour.press(outside, "applied")
    access = Access.objects.get(user__email=typed["email"])
    tour.visit(inside, lab.url("banking:decide", access.pk))
    regrant(access, 3)

    tour.visit(outside, reverse("bank:propose", args=[access.pk]))
    outside.fill("[name=title]", "Drinks")
    outside.fill("[name=text]", TEA)
    tour.press(outside, "proposed")
    request = Request.objects.get(access=access)
    tour.visit(inside, lab.url("banking:review", request.pk))
    tour.press(inside)
    finish_jobs()
    tour.walk(outside, access.get_absolute_url(), request.get_absolute_url())
