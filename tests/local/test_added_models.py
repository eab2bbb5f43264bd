"""Adding a chat model from a folder or a hub, with the real model server and a model of a few kilobytes."""

from contextlib import closing

import httpx2
import pytest
from django.urls import reverse

from simulacra_site.accounts.models import User
from simulacra_site.dashboard.administration.projects import archive
from simulacra_site.errors import UserError
from simulacra_site.jobs.models import Job
from simulacra_site.llm.checking import check_model
from simulacra_site.llm.defaults import chat_models
from simulacra_site.local.chat_templates import template_like
from simulacra_site.local.model_keeper import serve_model, serve_models_on_request
from simulacra_site.local.model_server import ModelServer
from simulacra_site.local.model_sources import clean_source, recipe_for
from simulacra_site.local.services import supervised
from simulacra_site.local.supervisor import Supervisor
from simulacra_site.workspace import Workspace
from tests.factories import finish_jobs
from tests.local.commands import processes_of


@pytest.fixture
def workspace(settings, tmp_path, empty_cache):
    settings.WORKSPACE = Workspace(tmp_path / "home", empty_cache)
    (tmp_path / "home").mkdir()
    return settings.WORKSPACE


@pytest.fixture
def add(client, project, workspace, fake_model):
    client.force_login(User.objects.create_user(name="Ada", is_administrator=True))
    return lambda source: client.post(reverse("models:local"), {"source": source, "context_tokens": 8192}, follow=True)


@pytest.mark.local_model
def test_a_model_from_a_folder_can_be_picked_and_is_served_when_first_called(add, tiny_model, workspace):
    files = sorted(tiny_model.iterdir())
    add(tiny_model)
    assert len(chat_models()) == 1
    finish_jobs()

    _, model = chat_models()
    assert (model.context_tokens, model.is_for_trying_only, model.shown_prices) == (2048, False, "free")
    assert sorted(tiny_model.iterdir()) == files and processes_of(workspace) == []

    with closing(Supervisor(workspace)) as supervisor:
        serve_models_on_request(supervisor)
        assert check_model(model=model, by=User.objects.get()).works
        shown = httpx2.post(f"{ModelServer(workspace).address}/api/show", json={"model": model.name}, trust_env=False)
    assert shown.json()["template"].endswith("<|im_start|>assistant\n")


@pytest.mark.local_model
def test_a_damaged_model_is_fetched_again_and_a_sound_one_is_not(workspace, hub):
    recipe = recipe_for("lab/tiny", context_tokens=1024)

    def downloads_after_a_start():
        with supervised(workspace) as supervisor:
            serve_model(supervisor, recipe)
        return hub.fetched.count("model.safetensors")

    assert [downloads_after_a_start(), downloads_after_a_start()] == [1, 1]
    max((workspace.cache / "models" / "blobs").iterdir(), key=lambda blob: blob.stat().st_size).write_text("cut short")
    assert downloads_after_a_start() == 2


def test_a_name_that_the_hub_lacks_fails_with_the_reason_and_adds_nothing(add, hub, client):
    add("lab/absent")
    finish_jobs()

    assert "Check the spelling" in client.get(reverse("models:local")).content.decode()
    assert len(chat_models()) == 1


def test_a_model_can_be_added_though_the_first_project_is_archived(add, project):
    archive(project=project, by=User.objects.get())

    add("lab/tiny")

    assert Job.objects.get().is_active


def test_a_model_is_not_added_twice_at_once(add):
    add("lab/tiny")

    assert "being added already" in add("lab/tiny").content.decode()
    assert Job.objects.count() == 1


@pytest.mark.parametrize(
    ("file", "content", "reason"),
    [
        ("model.safetensors", None, "no model.safetensors"),
        ("config.json", "[1", "config.json is missing or damaged"),
        ("config.json", '{"quantization_config": {}}', "quantised"),
        ("tokenizer_config.json", "{}", "not a chat model"),
        ("chat_template.jinja", "### Human", "none of those known"),
    ],
)
def test_an_unusable_folder_is_refused_at_once(tiny_model, file, content, reason):
    (tiny_model / file).write_text(content) if content else (tiny_model / file).unlink()

    with pytest.raises(UserError, match=reason):
        clean_source(str(tiny_model))


@pytest.mark.parametrize("typed", ["tiny", "../lab/tiny", "lab/tiny model"])
def test_what_is_neither_a_name_nor_a_full_path_is_refused(typed):
    with pytest.raises(UserError, match="Give a name"):
        clean_source(typed)


def test_changed_weights_make_another_model(tiny_model):
    before = recipe_for(str(tiny_model), context_tokens=1024).name
    (tiny_model / "model.safetensors").write_text("trained further")

    assert recipe_for(str(tiny_model), context_tokens=1024).name != before


@pytest.mark.parametrize(
    ("own", "family"),
    [("<|im_start|>user<|im_sep|>", "Phi-4"), ("<|im_start|>user", "ChatML"), ("<start_of_turn>user", "Gemma")],
)
def test_the_chat_template_follows_the_models_own(own, family):
    assert template_like(own).family == family
