import pytest

from tests.api.calling import Program
from tests.api.lab import Lab
from tests.factories import finish_jobs, make_version


@pytest.fixture
def program(project, researcher, fake_model, monkeypatch):
    """While one of its requests waits, the work gets done."""
    monkeypatch.setattr("simulacra_site.api.waiting.rest", finish_jobs)
    return Program(researcher, project)


@pytest.fixture
def odile(project):
    return make_version(project)


@pytest.fixture
def design(odile):
    return {"instrument": "self-report", "characters": [str(odile.character_id)], "methods": ["prompt"]}


@pytest.fixture
def lab(program, odile):
    return Lab(program, odile)
