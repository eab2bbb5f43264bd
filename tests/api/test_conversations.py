from decimal import Decimal

from simulacra_site.jobs.models import Job
from tests.api.calling import Program, refusal_of, set_prices
from tests.factories import finish_jobs, make_version
from tests.fake_model import completion, error


def started(program, *versions, **fields):
    body = {"characters": [str(each.character_id) for each in versions], "methods": ["prompt"], **fields}
    return f"/conversations/{program.post('/conversations', body)['id']}"


def test_a_message_that_is_sent_again_is_said_once_and_a_retry_or_a_branch_is_asked_for(program, odile, fake_model):
    fake_model.script = ["Cold.", completion("Well, I", "length")]
    talk = started(program, odile)

    waiting = program.post(f"{talk}/turns", {"text": "The sea?"}, key="one")
    assert (waiting["pending"]["status"], waiting["replies"][0]["outcome"]) == ("queued", "unfinished")
    assert "Wait for the reply" in refusal_of(program.send("POST", f"{talk}/turns", {"text": "Well?"}))[1]
    turn = program.post(f"{talk}/turns?wait=5", {"text": "The sea?"}, key="one")

    assert (turn["number"], turn["pending"], turn["replies"][0]["text"]) == (1, None, "Cold.")
    for _ in range(2):
        retried = program.post(f"{talk}/replies/{turn['replies'][0]['id']}/retry?wait=5", key="again")
    assert (retried["replies"][0]["outcome"], len(fake_model.requests)) == ("cut-off", 2)
    branches = {program.post(f"{talk}/turns/1/branch", key="fork")["id"] for _ in range(2)}
    assert len(branches) == 1 and program.get("/conversations")["count"] == 2


def test_a_focus_group_needs_a_topic_and_talks_on(program, odile, project):
    both = {"characters": [str(odile.character_id), str(make_version(project, "Piet Larkin").character_id)]}
    assert "topic" in refusal_of(program.send("POST", "/conversations", {**both, "methods": ["prompt"]}))[1]

    turn = program.post(f"{started(program, **both, topic='Ferries')}/turns?wait=5", {"text": ""})

    assert [(each["speaker"], each["outcome"]) for each in turn["replies"]] == [
        ("Odile Marsh", "answered"),
        ("Piet Larkin", "answered"),
    ]


def test_a_turn_that_pauses_says_why_and_is_resumed_or_stopped(program, odile, fake_model):
    fake_model.script = [error(401, "Bad key")]
    talk = started(program, odile)

    assert "key was not accepted" in program.post(f"{talk}/turns?wait=5", {"text": "Hello."})["pending"]["message"]
    program.post(f"{talk}/resume")

    assert program.get(f"{talk}/turns/1?wait=5")["replies"][0]["outcome"] == "answered"
    program.post(f"{talk}/turns", {"text": "More."}), program.post(f"{talk}/stop")
    assert program.get(f"{talk}/turns")["items"][1]["replies"][0]["stopped"]


def test_turns_side_by_side_and_their_memories_never_hold_more_than_the_limit(program, odile, project):
    set_prices(1, 1)
    limited = Program(program.user, project, limit=Decimal(1))
    for _ in range(3):
        limited.post(f"{started(limited, odile, methods=['macm', 'macm-story'])}/turns", {"text": "Hello."})
    assert 0.5 < limited.get("/token")["reserved"] < 1

    finish_jobs()

    jobs = list(Job.objects.all())
    assert len(jobs) == 9 and sum(each.budget for each in jobs) <= 1
    assert limited.get("/token")["spent"] == float(sum(each.cost for each in jobs))
    assert not limited.token.holds.exists()
