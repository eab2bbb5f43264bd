from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.db.models import F
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from characters.workshop.attention import note_attention, seconds_by_reviewer
from characters.workshop.drafts import draw_candidates, draw_character, take_candidates
from characters.workshop.inbox import waiting_for_review
from characters.workshop.models import Attention, Draft, Revision
from characters.workshop.pool_versions import current_pools
from characters.workshop.reviews import approve
from characters.workshop.sending_back import send_back
from characters.workshop.shapes import Kind
from simulacra_site.accounts.models import Project, Sighting
from tests.factories import finish_jobs, make_user, make_version
from tests.workshop.steps import current, edit, mark, reach, stage_of, statuses, texts


def url(project, name, *arguments):
    return reverse(f"workshop:{name}", args=[project.pk, *arguments])


def pages_of(draft):
    project = draft.character.project
    return [
        *(url(project, name, draft.pk) for name in ("character", "history", "amend")),
        *(url(project, "stage", draft.pk, kind.slug) for kind in Kind),
        *(each.get_absolute_url() for each in Revision.objects.filter(stage__draft=draft, number=1)),
    ]


def test_every_page_of_a_character_records_a_sighting_and_is_closed_to_outsiders(client, project, draft, reviewer):
    reach(draft, None, reviewer)
    elsewhere = Project.objects.create(name="Elsewhere")
    judge, outsider = make_user(project, "judge"), make_user(elsewhere, "researcher", "reviewer")
    for page in pages_of(draft):
        insider = make_user(project, "researcher")
        client.force_login(insider)
        assert client.get(page).status_code == 200
        assert Sighting.objects.filter(user=insider, target=draft.pk).exists()
        client.force_login(judge)
        assert client.get(page).status_code == 404
        client.force_login(outsider)
        assert client.get(page.replace(f"/p/{project.pk}/", f"/p/{elsewhere.pk}/")).status_code == 404


def test_a_researcher_cannot_approve(client, draft, researcher):
    client.force_login(researcher)
    seen = current(draft, Kind.ATTRIBUTES)
    assert client.post(seen.stage.get_absolute_url(), {"seen": seen.pk, "action": "approve"}).status_code == 404
    assert statuses(draft)[0] == "review"


def test_markup_in_a_story_stays_text(client, biography, reviewer):
    edit(biography, reviewer, 0, text="</textarea><script>x</script>")
    client.force_login(reviewer)
    page = client.get(biography.stage.get_absolute_url()).text
    assert "<script>x" not in page and page.count("&lt;script&gt;x") == 2


def test_the_profile_stands_beside_what_is_reviewed(client, draft, biography, reviewer):
    client.force_login(reviewer)
    assert f"<dd>{draft.first_profile['birth_date']}</dd>" in client.get(biography.stage.get_absolute_url()).text


def test_the_history_shows_the_prompt_and_returns_to_a_revision(client, draft, biography, reviewer):
    edited = edit(biography, reviewer, 0, text="Changed.")
    client.force_login(reviewer)
    page = client.get(biography.get_absolute_url()).text
    assert "Write the biography of" in page and "fake-chat-2026" in page
    client.post(biography.get_absolute_url(), {"seen": edited.pk})
    assert current(draft, Kind.BIOGRAPHY).passages == biography.passages


def test_the_inbox_is_oldest_first_shows_who_has_what_open_and_keeps_its_queries_flat(
    client, project, researcher, reviewer, colleague
):
    client.force_login(reviewer)

    def visit(more):
        for _ in range(more):
            draft = draw_character(project=project, by=researcher)
            note_attention(stage=stage_of(draft, Kind.ATTRIBUTES), user=colleague)
        with CaptureQueriesContext(connection) as queries:
            return client.get(url(project, "index")), len(queries)

    (_, few), (response, many) = visit(1), visit(6)
    oldest_first = list(Draft.objects.order_by("character__created_at"))
    assert few == many and response.text.count(">Colleague<") == 7
    assert [stage.draft for stage in response.context["waiting"]] == oldest_first
    assert waiting_for_review(project)[-1].label == "2 more characters"


def test_review_time_never_exceeds_the_time_that_passed(draft, reviewer):
    stage = stage_of(draft, Kind.ATTRIBUTES)
    note_attention(stage=stage, user=reviewer, active_seconds=25)
    Attention.objects.update(seen_at=F("seen_at") - timedelta(hours=1))
    note_attention(stage=stage, user=reviewer, active_seconds=7)
    assert seconds_by_reviewer(draft) == [(reviewer.name, pytest.approx(7, abs=0.5))]


def test_the_board_ranks_by_plausibility_and_keeps_the_unrated_apart(client, project, researcher, model):
    draw = draw_candidates(project=project, by=researcher, count=3, seed=1, pins={})
    first, second, third = (candidate.profile.name for candidate in draw.candidates.all())
    ratings = {second: {"reason": "Too young.", "plausibility": 2}, third: {"reason": "Fits.", "plausibility": 9}}
    model.reply = lambda request: next((ratings[name] for name in ratings if name in str(request)), "Eleven")
    client.force_login(researcher)
    client.post(draw.get_absolute_url(), {"action": "rank"})
    finish_jobs()
    response = client.get(draw.get_absolute_url())
    assert [line.candidate.profile.name for line in response.context["lines"]] == [third, second, first]
    assert "Too young." in response.text and "Not rated: unreadable" in response.text


def test_a_candidate_sent_twice_becomes_one_character(client, project, researcher):
    make_version(project)
    draw = draw_candidates(project=project, by=researcher, count=3, seed=1, pins={})
    client.force_login(researcher)
    for _ in range(2):
        chosen = draw.candidates.first().pk
        client.post(draw.get_absolute_url(), {"action": "take", "chosen": chosen, "rounds": 4, "review_every": 2})
    assert Draft.objects.get().rounds == 4
    assert client.get(draw.get_absolute_url()).context["cast_count"] == 2


def test_whoever_saw_a_candidate_has_seen_the_character_it_becomes(client, project, researcher):
    draw, onlooker = draw_candidates(project=project, by=researcher, count=2, pins={}), make_user(project, "researcher")
    client.force_login(onlooker)
    client.get(draw.get_absolute_url())
    [draft] = take_candidates(draw=draw, chosen=[draw.candidates.first().pk], by=researcher)
    assert onlooker.sightings.filter(target=draft.character_id).exists()


def test_a_character_is_entered_by_hand(client, project, researcher, reviewer):
    facts = dict.fromkeys(["gender", "occupation", "family", "education", "long_term_goal", "short_term_goals"], "x")
    typed = {**facts, "name": "Ida Holm", "age": "9", "hobbies": "chess\r\ngo", "rounds": 1, "review_every": 1}
    client.force_login(researcher)
    refused = client.post(url(project, "enter"), typed).text
    assert "whole number from 10" in refused and "Ida Holm" in refused
    client.post(url(project, "enter"), {**typed, "age": "70", "ranking": "ni, te, fi, se, ne, ti, fe, si"})
    draft = Draft.objects.get()
    reach(draft, Kind.PROFILE, reviewer)
    name, _, ranking, traits = texts(draft, Kind.PROFILE)
    assert (name, ranking[:5], len(traits.split("\n"))) == ("Ida Holm", "Ni Te", 20)
    assert texts(draft, Kind.ATTRIBUTES)[3] == "chess\ngo"


def test_pools_are_edited_downloaded_and_imported_in_the_browser(client, project, researcher):
    client.force_login(researcher)
    assert "give from 3" in client.post(url(project, "edit_pool", "hobbies"), {"seen": 1, "list_0": "go"}).text
    client.post(url(project, "edit_pool", "hobbies"), {"seen": 1, "list_0": "go\r\nchess\r\ndarts"})
    assert current_pools(project).hobbies == ["go", "chess", "darts"]
    first = client.get(url(project, "download_pools", 1)).content
    response = client.post(url(project, "pools"), {"files": SimpleUploadedFile("pools-1.json", first)}, follow=True)
    assert "Imported hobbies from pools-1.json" in response.text and len(current_pools(project).hobbies) > 50


def test_the_character_page_shows_what_an_amendment_made_stale(client, project, researcher):
    version = make_version(project)
    client.force_login(researcher)
    typed = {"attribute": "", "name": "occupation", "value": "glassblower"}
    response = client.post(url(project, "amend", version.character_id), typed, follow=True)
    assert [count for _, count in response.context["rows"]] == [None, None, 1, 0, 0, 0]


def test_a_comment_that_a_colleagues_approval_overtook_can_still_be_posted(client, biography, reviewer, colleague):
    approve(revision=biography, reviewer=colleague)
    client.force_login(reviewer)
    key, page = biography.passages[0].id, biography.stage.get_absolute_url()
    typed = {"seen": biography.pk, "passage": key, f"{key}-comment": "Too tidy?"}
    refused = client.post(page, {**typed, "action": "approve"}, follow=True).text
    assert "What you typed is kept." in refused and "Too tidy?</textarea>" in refused
    client.post(page, {**typed, "action": "save"})
    assert biography.comments.get().text == "Too tidy?"


@pytest.mark.parametrize("is_on_the_page", [True, False])
def test_an_older_tab_neither_erases_nor_approves_an_edit_made_in_another(
    client, draft, biography, reviewer, is_on_the_page
):
    first = biography.passages[0]
    mark(biography, reviewer, 0, "edit", text="Typed elsewhere.")
    client.force_login(reviewer)
    older = {"passage": first.id, f"{first.id}-untouched": "", f"{first.id}-text": first.text} if is_on_the_page else {}
    posted = {"seen": biography.pk, "action": "approve", **older}
    page = client.post(biography.stage.get_absolute_url(), posted, follow=True).text
    assert "in another tab" in page and "Typed elsewhere.</textarea>" in page
    assert statuses(draft)[2] == "review"


def test_the_board_says_when_one_rating_for_all_ranks_nobody(client, project, researcher, model):
    draw = draw_candidates(project=project, by=researcher, count=4, seed=1, pins={})
    client.force_login(researcher)
    draw.candidates.update(plausibility=10)
    page = client.get(draw.get_absolute_url())
    assert "the order says nothing" in page.text and page.context["form"]["size"].value() == 2
    draw.candidates.filter(pk=draw.candidates.first().pk).update(plausibility=9)
    assert "the order says nothing" not in client.get(draw.get_absolute_url()).text


def unread_on(page):
    return [(row.label, row.as_read) for row in page.context["sheet"].unread]


def test_a_passage_that_was_sent_back_is_pointed_out_to_whoever_sent_it(client, biography, reviewer, colleague):
    second, address = biography.passages[1], biography.stage.get_absolute_url()
    send_back(revision=biography, reviewer=reviewer, passages={second.id: "Give her a brother."})
    finish_jobs()
    client.force_login(reviewer)
    page = client.get(address)
    assert unread_on(page) == [("Paragraph 2", second.text)] and "paragraph 2</a> changed." in page.text
    client.force_login(colleague)
    assert unread_on(client.get(address)) == []


def test_a_stale_approval_points_out_what_the_colleague_changed(client, biography, reviewer, colleague):
    mark(biography, colleague, 3, "reject")
    edit(biography, colleague, 2, text="She grew up inland.")
    client.force_login(reviewer)
    page = client.post(biography.stage.get_absolute_url(), {"seen": biography.pk, "action": "approve"}, follow=True)
    assert unread_on(page) == [("Paragraph 3", biography.passages[2].text)] and "1 was removed." in page.text
