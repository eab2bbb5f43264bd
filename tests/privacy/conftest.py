import pytest

from tests.people import make_participant
from tests.privacy.steps import MARKER, OTHERS_MARKER, told


@pytest.fixture
def parrot(fake_model):
    """Repeats any marker that it is shown, as an agent repeats its person's life."""

    def reply(request):
        if "response_format" not in request:
            return " ".join(["I remember", *(each for each in (MARKER, OTHERS_MARKER) if each in str(request))])
        return None

    fake_model.reply = reply
    return fake_model


@pytest.fixture
def person(project, parrot):
    details = {"name": f"Ada {MARKER}", "email": f"{MARKER}@example.org", "code": MARKER, "persona": MARKER}
    return make_participant(project, exchanges=told(MARKER), demographics={"age": "52", "race": MARKER}, **details)


@pytest.fixture
def other(project, parrot):
    return make_participant(project, exchanges=told(OTHERS_MARKER))
