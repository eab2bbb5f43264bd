import pytest
from django.urls import reverse

from simulacra_site.accounts.models import Sighting
from simulacra_site.errors import UserError
from simulacra_site.llm.defaults import default_chat_model
from simulacra_site.llm.models import Call
from simulacra_site.tables.reader import read_table
from simulation.agents import Setup
from simulation.chat.conversations import branch, retry, say, start_group, stop
from simulation.chat.starting import search_conversations
from simulation.models import Recollection, Utterance, Vector
from tests.factories import finish_jobs, make_version
from tests.fake_model import completion, prompt_of

SECRET = "My parrot is called Zanzibar and the parrot whistles."
ASKING = "What was my parrot called?"


def small_talk(count):
    return [f"Weather{number} report{number}" for number in range(count)]


def recalled_turns(reply):
    return [(each["source"], each["position"]) for each in reply.trace["recalled"] if each["source"] != "memory"]


def test_something_said_in_turn_2_is_recalled_in_turn_60_and_in_no_other_conversation(start, talk, fake_model):
    conversation = start("macm")
    talk(conversation, "Hello", SECRET, *small_talk(18))
    at_turn_20 = len(fake_model.prompts[-1])
    talk(conversation, *small_talk(57)[18:])
    assert "Zanzibar" not in fake_model.prompts[-1]
    assert len(fake_model.prompts[-1]) < 1.2 * at_turn_20

    reply = talk(conversation, ASKING)

    assert (reply.turn.number, recalled_turns(reply)[0]) == (60, ("short-term", 2))
    assert "Zanzibar" in fake_model.prompts[-1]
    fake_model.requests.clear()
    talk(start("macm"), *small_talk(6), ASKING)
    assert "Zanzibar" not in "".join(fake_model.prompts)
    assert not Vector.objects.filter(text__contains="Zanzibar").exists()


def test_a_rehearsed_memory_lasts_when_the_others_fade(start, talk, fake_model, monkeypatch):
    monkeypatch.setattr("simulation.recollections.SHORT_TERM_TURNS", 5)
    lasting = {"content": "Their parrot is Zanzibar.", "thinking": "Odd name.", "emotion": "Amused."}
    fake_model.reply = lambda request: lasting if "lasting memory" in prompt_of(request) else "Mm."
    conversation = start("macm")
    talk(conversation, SECRET, "My tortoise is named Quill.", *small_talk(3), ASKING, ASKING)
    assert not Recollection.objects.filter(is_long_term=True).exists()

    talk(conversation, ASKING, *small_talk(10))

    assert recalled_turns(talk(conversation, ASKING)) == [("long-term", 1)]
    assert "Their parrot is Zanzibar." in fake_model.prompts[-1]
    assert ("short-term", 2) not in recalled_turns(talk(conversation, "Your tortoise named?"))


def test_memories_are_made_by_a_job_that_the_reply_does_not_wait_for(start, talk):
    reply = talk(start("macm"), SECRET)

    making = Call.objects.get(step="index turns").job
    assert (reply.job.queue, making.queue) == ("chat", "work")


def test_methods_side_by_side_hear_only_their_own_replies(start, talk, fake_model):
    fake_model.reply = lambda request: "As Odile." if "Odile" in prompt_of(request) else "As nobody."

    talk(start("none", "prompt"), "First", "Second")

    histories = sorted([each["content"] for each in request["messages"][1:]] for request in fake_model.requests[2:])
    assert histories == [["First", "As Odile.", "Second"], ["First", "As nobody.", "Second"]]


def test_more_than_four_side_by_side_are_refused(start):
    with pytest.raises(UserError, match="from 1 to 4"):
        start("none", "prompt", "rag", "macm", "macm-story")


def test_in_a_group_each_hears_the_others_and_keeps_its_own_memories(project, researcher, version, talk, fake_model):
    fake_model.reply = lambda request: "Odile speaks." if "You are Odile" in prompt_of(request) else "Piet speaks."
    versions = [version, make_version(project, "Piet Larkin")]
    group = start_group(
        project=project, by=researcher, who=versions, setup=Setup("macm", default_chat_model()), topic="Ferries"
    )

    talk(group, "Who starts?", "")

    odile, piet = (
        list(each.recollections.order_by("turn_number").values_list("content", flat=True))
        for each in group.speakers.all()
    )
    assert odile[1] == 'I heard: "Piet Larkin: Piet speaks." I said: "Odile speaks."'
    assert piet[0] == 'I heard: "Moderator: Who starts?\n\nOdile Marsh: Odile speaks." I said: "Piet speaks."'
    assert "with Odile Marsh. The topic is: Ferries" in fake_model.prompts[-1]
    assert {frozenset(call.subjects) for call in Call.objects.all()} == {
        frozenset(each.character_id for each in versions)
    }


def test_long_speeches_do_not_crowd_the_question_out_of_a_group_members_memory(
    project, researcher, version, talk, fake_model
):
    fake_model.reply = lambda request: "On and on. " * 100
    versions = [version, make_version(project, "Piet Larkin"), make_version(project, "Wren Abara")]
    setup = Setup("macm", default_chat_model())
    group = start_group(project=project, by=researcher, who=versions, setup=setup, topic="Ferries")

    talk(group, "Who starts?", "And the tolls?")

    remembered = Recollection.objects.get(speaker__position=1, turn_number=2).content
    assert all(each in remembered for each in ("And the tolls?", "Odile Marsh:", "Wren Abara:"))


def test_a_branch_remembers_what_came_before_it_and_nothing_after(start, talk, researcher, fake_model):
    conversation = start("macm")
    talk(conversation, SECRET, "My tortoise is named Quill.")
    fake_model.requests.clear()

    other = branch(turn=conversation.turns.get(number=1), by=researcher)
    talk(other, *small_talk(5), "What was my parrot called, and my tortoise named?")

    assert "Zanzibar" in fake_model.prompts[-1] and "Quill" not in "".join(fake_model.prompts)
    assert conversation.turns.count() == 2


def test_a_retry_replaces_the_reply_and_its_memory_and_keeps_the_old_one(start, talk, researcher, fake_model):
    fake_model.reply = lambda request: "First try."
    first = talk(start("macm"), SECRET)
    fake_model.reply = lambda request: "Second try."

    retry(utterance=first, by=researcher)
    finish_jobs()

    assert dict(Utterance.objects.values_list("text", "is_current")) == {"First try.": False, "Second try.": True}
    assert "Second try." in Recollection.objects.get().content
    with pytest.raises(UserError, match="Only the latest"):
        retry(utterance=first, by=researcher)


def test_a_refusal_is_shown_as_one_and_is_not_remembered_as_speech(start, talk, fake_model):
    fake_model.script = [completion(None, refusal="I will not.")]
    conversation = start("prompt")

    assert talk(conversation, "One").outcome == "refused"
    talk(conversation, "Two")
    assert "I will not." not in fake_model.prompts[-1]


def test_a_reply_stopped_before_it_began_costs_nothing_and_frees_the_conversation(start, talk, researcher, fake_model):
    conversation = start("prompt")
    say(conversation=conversation, text="One", by=researcher)
    with pytest.raises(UserError, match="Wait for the reply"):
        say(conversation=conversation, text="Two", by=researcher)

    stop(conversation)

    assert talk(conversation, "Two").outcome == "answered"
    assert len(fake_model.requests) == 1


def test_a_message_sent_twice_is_said_once_and_stays_in_the_box(client, start, researcher):
    conversation = start("prompt")
    client.force_login(researcher)
    client.post(conversation.get_absolute_url(), {"text": "Only once", "after_turn": 0})
    finish_jobs()

    again = client.post(conversation.get_absolute_url(), {"text": "Only once", "after_turn": 0})

    assert conversation.turns.count() == 1
    assert "moved on" in again.text and "Only once</textarea>" in again.text


def test_chatting_is_recorded_for_the_conflict_rules(start, researcher, version):
    start("none")

    assert Sighting.objects.filter(user=researcher, kind="chat", target=version.character_id).exists()


def test_conversations_are_found_by_what_either_side_said(start, talk, project, fake_model):
    fake_model.script = ["Herons, mostly."]
    birds, other = start("prompt"), start("prompt")
    talk(birds, "Which birds?")
    talk(other, "Which boats?")

    assert list(search_conversations(project, "HERONS birds")) == [birds]
    assert list(search_conversations(project, "100%")) == []


def test_an_export_reads_back_as_the_same_text(client, start, talk, researcher, project, fake_model):
    fake_model.script = ['=1+1, "she" said\nand left']
    conversation = start("prompt")
    talk(conversation, "@home?")
    client.force_login(researcher)

    def download(kind):
        return client.get(reverse("chat:export", args=[project.pk, conversation.pk, kind]))

    [row] = read_table(download("csv").content, "chat.csv").rows
    assert (row.cells[1], row.cells[-1]) == ("@home?", '=1+1, "she" said\nand left')
    assert download("json").json()["replies"][0]["reply"] in download("txt").text
