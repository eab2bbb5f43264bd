import html
import re
from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection
from django.urls import reverse

from characters.versions import seal
from simulacra_site.llm.defaults import default_chat_model
from simulacra_site.llm.models import Call, Endpoint, LanguageModel
from simulation.agents import Setup
from simulation.chat.conversations import say, start_conversation, start_group, stop
from simulation.inspection import _busy_seconds
from tests.factories import make_content, make_version
from tests.fake_model import error


@pytest.fixture
def group(project, researcher, version, fake_model):
    def group(topic):
        versions, setup = [version, make_version(project, "Piet Larkin")], Setup("prompt", default_chat_model())
        return start_group(project=project, by=researcher, who=versions, setup=setup, topic=topic)

    return group


@pytest.mark.django_db(transaction=True)
def test_stopping_during_reflection_pays_for_no_later_step(start, talk, fake_model):
    conversation = start("macm")

    def stop_meanwhile(request):
        stop(conversation)
        connection.close()
        return "Boats."

    fake_model.reply = stop_meanwhile
    reply = talk(conversation, "Which boats?")

    assert list(Call.objects.filter(job=reply.job).values_list("step", flat=True)) == ["reflection"]
    assert (reply.stopped, reply.text, reply.trace) == (True, "", {"key_elements": "Boats."})


def test_a_long_last_turn_is_left_out_of_reflection_and_does_not_fail_the_next(start, talk, fake_model):
    small = LanguageModel.objects.create(
        endpoint=default_chat_model().endpoint, kind="chat", name="small", context_tokens=1024
    )
    fake_model.reply = lambda request: "Mm." if request["model"] == "small" else "Long " * 600

    reply = talk(start("macm", inner_model=small), "One", "Two")

    assert (reply.outcome, reply.trace["shortened"], reply.trace["key_elements"]) == ("answered", True, "Mm.")


def test_a_group_does_not_hear_someone_who_was_stopped_before_speaking(group, talk, researcher, fake_model):
    conversation = group("Ferries")
    say(conversation=conversation, text="One", by=researcher)
    stop(conversation)

    talk(conversation, "Two")

    assert fake_model.requests[0]["messages"][-1]["content"] == "Moderator: Two"


def test_models_of_one_name_are_told_apart_side_by_side(project, researcher, version, fake_model):
    first = default_chat_model()
    elsewhere = Endpoint.objects.create(base_url=f"{fake_model.url}/second")
    second = LanguageModel.objects.create(endpoint=elsewhere, kind="chat", name=first.name, context_tokens=8192)

    setups = [Setup("prompt", first), Setup("prompt", second)]
    conversation = start_conversation(project=project, by=researcher, who=version, setups=setups)

    assert [each.label for each in conversation.speakers.all()] == [
        f"prompt · {each.label}" for each in (first, second)
    ]


def test_a_topic_longer_than_the_title_is_shown_and_exported_whole(client, group, project, researcher):
    topic = "Ferries " * 50 + "and fares"
    conversation = group(topic)
    client.force_login(researcher)

    exports = [reverse("chat:export", args=[project.pk, conversation.pk, kind]) for kind in ("txt", "json")]

    assert all(topic in client.get(address).text for address in (conversation.get_absolute_url(), *exports))


def test_a_conversation_links_to_the_memories_of_the_version_it_speaks_with(client, start, version, researcher):
    conversation = start("macm")
    seal(character=version.character, content=make_content(memories=[]), status="imported")
    client.force_login(researcher)

    link = html.unescape(re.search(r'href="([^"]+)">Memories of', client.get(conversation.get_absolute_url()).text)[1])

    assert "accordion" in client.get(link).text
    assert "accordion" not in client.get(link.partition("?")[0]).text
    assert client.get(f"{link}x").status_code == client.get(f"{link}7").status_code == 404


def test_a_reply_that_failed_is_marked_and_not_left_blank(client, start, talk, researcher, fake_model):
    conversation = start("prompt")
    fake_model.script = [error(400, "Bad request")]
    talk(conversation, "Which boats?")
    client.force_login(researcher)

    assert "No reply yet" in client.get(conversation.get_absolute_url()).text


def test_a_replys_time_counts_parallel_calls_once_and_leaves_out_a_pause():
    noon = datetime(2026, 1, 1, 12, tzinfo=UTC)
    timings = [(0, 1), (1, 3), (1, 2), (3600, 2)]

    assert _busy_seconds(Call(created_at=noon + timedelta(seconds=at), seconds=took) for at, took in timings) == 6
