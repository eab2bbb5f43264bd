import pytest

from simulacra_site.llm.defaults import default_chat_model
from simulation.agents import Setup
from simulation.chat.conversations import say, start_conversation
from simulation.models import Utterance
from tests.factories import finish_jobs, make_version


@pytest.fixture
def version(project):
    return make_version(project)


@pytest.fixture
def start(project, researcher, version, fake_model):
    def start(*methods, version=version, **choices):
        setups = [Setup(method, default_chat_model(), **choices) for method in methods]
        return start_conversation(project=project, by=researcher, who=version, setups=setups)

    return start


@pytest.fixture
def talk(researcher):
    """Says each text in turn, and returns the first speaker's last reply."""

    def talk(conversation, *texts):
        for text in texts:
            job = say(conversation=conversation, text=text, by=researcher)
            finish_jobs()
        return Utterance.objects.get(job=job, speaker__position=0)

    return talk
