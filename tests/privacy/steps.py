"""Things that these tests do to participants, and the search for what is left of them."""

import io
import zipfile

from django.db import connection
from django.urls import reverse

from characters.interviews.access import token_of
from experiments.launching import launch_run
from experiments.library.questionnaires import Question, Questionnaire
from experiments.library.shelf import save_version
from simulacra_site.llm.defaults import default_chat_model
from simulation.agents import Setup
from simulation.chat import conversations
from tests.factories import finish_jobs

MARKER, OTHERS_MARKER = "zanzibarquince", "timbuktumedlar"
QUESTIONS = Questionnaire(
    items=[
        Question(code="home", kind="open", text="Where do you feel at home?"),
        Question(code="tea", kind="choice", text="Tea or coffee?", options=["Tea", "Coffee"]),
    ]
)


def told(marker):
    # Long enough for the ledger to store it as a block.
    return [{"question": "Tell me your story.", "answer": f"I grew up in {marker}. " + "It rained a lot. " * 30}]


def own_page(participant, name="page", *more):
    return reverse(f"privacy:{name}", args=[token_of(participant), *more])


def start_run(researcher, *people, method="interview", **options):
    project = people[0].project
    save_version(project=project, name="Habits", content=QUESTIONS, by=researcher)
    return launch_run(
        project=project, started_by=researcher, instrument="Habits", participants=people, methods=[method], **options
    )


def start_chat(researcher, *people):
    setup, common = Setup("interview", default_chat_model()), {"project": people[0].project, "by": researcher}
    if len(people) == 1:
        return conversations.start_conversation(who=people[0], setups=[setup], **common)
    return conversations.start_group(who=people, setup=setup, topic="Childhood", **common)


def chat(researcher, *people, text="Where are you from?"):
    conversation = start_chat(researcher, *people)
    conversations.say(conversation=conversation, text=text, by=researcher)
    finish_jobs()
    return conversation


def tables_holding(marker):
    with connection.cursor() as cursor:
        searches = [
            f"SELECT '{table}' FROM {table} each WHERE each::text ILIKE %(marker)s"
            for table in connection.introspection.table_names()
        ]
        cursor.execute(" UNION ".join(searches), {"marker": f"%{marker}%"})
        return {table for (table,) in cursor.fetchall()}


def unzipped(response):
    with zipfile.ZipFile(io.BytesIO(b"".join(response.streaming_content))) as archive:
        return {name: archive.read(name) for name in archive.namelist()}
