import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from characters.content import Story
from simulacra_site.accounts.models import Project
from simulacra_site.dashboard.administration.projects import archive
from simulacra_site.errors import UserError
from simulacra_site.llm.defaults import default_chat_model, default_embedding_model
from simulacra_site.llm.models import Call, LanguageModel
from simulation.chunks import story_chunks
from simulation.methods.registry import METHODS
from simulation.models import Vector
from simulation.prompt_sets import save_prompt_set
from simulation.reindexing import reindex_all
from tests.factories import finish_jobs, make_content, make_version
from tests.fake_model import completion, error, prompt_of

QUESTION = "Tell me about the accordion and your first wage."
CHARACTER_METHODS = [name for name, method in METHODS.items() if method.subject_kind == "character"]
STEPS = {
    "List the key": "reflection",
    "privately think": "thinking",
    "privately feel": "emotion",
    "summaries of": "memory",
}


def step_of(request):
    return next((step for words, step in STEPS.items() if words in prompt_of(request)), "answer")


def prompts_by_step(fake_model):
    return {step_of(request): prompt_of(request) for request in fake_model.requests}


@pytest.fixture
def labelled(fake_model):
    fake_model.reply = lambda request: (
        {"memories": [2]} if step_of(request) == "memory" else f"<{step_of(request)} done>"
    )
    return fake_model


def test_none_is_told_nothing_of_the_character(start, talk, fake_model):
    talk(start("none"), QUESTION)

    [prompt] = fake_model.prompts
    assert "Odile" not in prompt and "ferry" not in prompt


def test_prompt_gets_profile_traits_and_biography_but_no_story(start, talk, fake_model):
    talk(start("prompt"), QUESTION)

    [prompt] = fake_model.prompts
    assert all(each in prompt for each in ("ferry pilot", "I act before I worry.", "above the chandlery"))
    assert "second-hand" not in prompt


def test_rag_adds_the_three_nearest_chunks(start, talk, project, fake_model):
    paragraphs = [f"Chapter {word}: " + f"{word} " * 80 for word in ("boats", "bells", "accordion", "frost", "mills")]
    long_lived = make_version(project, "Piet Larkin", story=Story(paragraphs=paragraphs))

    recalled = talk(start("rag", version=long_lived), "The accordion?").trace["recalled"]

    assert len(recalled) == 3 and recalled[0]["paragraph"] == 2
    assert all(" ".join(each["content"].split()) in fake_model.prompts[0] for each in recalled)


def test_each_macm_agent_sees_what_it_needs_and_no_more(start, talk, labelled):
    reply = talk(start("macm"), QUESTION)

    seen = prompts_by_step(labelled)
    assert "Odile" not in seen["reflection"]
    assert "Wanting is not practising" in seen["thinking"] and "Fond and" not in seen["thinking"]
    assert "Fond and" in seen["emotion"] and "Wanting is not" not in seen["emotion"]
    assert [step for step, prompt in seen.items() if "chandlery" in prompt] == ["answer"]
    assert all(
        each in seen["answer"]
        for each in ("<reflection done>", "<thinking done>", "<emotion done>", "I spent my first wage")
    )
    assert (reply.text, reply.trace["recalled"][0]["position"]) == ("<answer done>", 1)


def test_thinking_and_emotion_are_asked_at_once(start, talk, fake_model):
    both = threading.Barrier(2, timeout=20)
    fake_model.reply = lambda request: str(both.wait()) if step_of(request) in ("thinking", "emotion") else None

    trace = talk(start("macm"), QUESTION).trace

    assert {trace["thinking"], trace["emotion"]} == {"0", "1"}


@pytest.mark.parametrize(
    ("method", "steps", "sources"),
    [
        ("macm-no-thinking", "reflection emotion answer", {"memory"}),
        ("macm-no-emotion", "reflection thinking answer", {"memory"}),
        ("macm-no-reflection", "thinking emotion answer", {"memory"}),
        ("macm-no-memory", "reflection thinking emotion answer", set()),
        ("macm-story", "reflection thinking emotion answer", {"story"}),
        ("macm-hybrid", "reflection thinking emotion answer", {"memory"}),
        ("macm-index", "reflection memory thinking emotion answer", {"memory"}),
    ],
)
def test_an_ablation_changes_only_its_own_part(start, talk, labelled, method, steps, sources):
    trace = talk(start(method), QUESTION).trace

    assert sorted(map(step_of, labelled.requests)) == sorted(steps.split())
    assert {each["source"] for each in trace.get("recalled", [])} == sources


def test_the_index_retriever_recalls_what_the_model_picked(start, talk, labelled):
    [recalled] = talk(start("macm-index"), "Anything").trace["recalled"]

    assert (recalled["position"], recalled["score"]) == (1, None)


@pytest.mark.parametrize(
    ("response", "outcome"), [(completion("Half", "length"), "cut-off"), (error(400, "No"), "error")]
)
def test_a_failed_inner_agent_is_recorded_and_its_words_are_not_used(start, talk, fake_model, response, outcome):
    fake_model.reply = lambda request: response if step_of(request) == "emotion" else None

    reply = talk(start("macm"), QUESTION)

    assert (reply.outcome, reply.trace["failures"]) == ("answered", {"emotion": outcome})
    assert "You feel" not in prompts_by_step(fake_model)["answer"]


def test_inner_agents_can_use_another_model(start, talk, fake_model):
    cheap = LanguageModel.objects.create(
        endpoint=default_chat_model().endpoint, kind="chat", name="cheap", context_tokens=8000
    )

    talk(start("macm", inner_model=cheap), QUESTION)

    assert [request["model"] for request in fake_model.requests] == ["cheap"] * 3 + ["fake-chat"]


def test_an_agent_with_no_memories_or_story_answers(start, talk, project):
    bare = make_version(project, "Bare", memories=[], story=Story(paragraphs=[]), biography="")

    for method in CHARACTER_METHODS:
        assert talk(start(method, version=bare), QUESTION).outcome == "answered", method


def test_template_syntax_reaches_the_model_as_typed(start, talk, project, fake_model):
    odd = "{{ x }} {0} $name ${facts} %s \\1"
    memory = make_content().memories[0].model_copy(update={"content": f"memory {odd}"})
    version = make_version(
        project, "Odd", biography=f"life {odd}", story=Story(paragraphs=[f"story {odd}"]), memories=[memory]
    )

    talk(start("rag", "macm", version=version), f"asked {odd}")

    assert all(f"{part} {odd}" in "".join(fake_model.prompts) for part in ("life", "story", "memory", "asked"))


def test_a_small_context_costs_the_biography_before_the_profile_and_is_recorded(
    start, talk, project, fake_model, monkeypatch
):
    monkeypatch.setenv("SIMULACRA_MODEL_CONTEXT", "1500")
    wordy = make_version(project, "Wordy", biography="Year after year. " * 500)

    reply = talk(start("prompt", version=wordy), QUESTION)

    assert reply.trace["shortened"] and "biography" in Call.objects.get().cuts[0]
    assert "ferry pilot" in fake_model.prompts[0] and fake_model.prompts[0].endswith(QUESTION)


def test_a_character_is_embedded_once_and_recall_repeats(start, talk, labelled):
    first, second = (talk(start("macm"), QUESTION).trace["recalled"] for _ in range(2))

    assert first == second
    assert Call.objects.filter(step="index memory").count() == 1


def test_a_new_embedding_model_re_embeds_as_a_job_and_never_meets_the_old_vectors(start, talk, researcher, monkeypatch):
    old = start("macm")
    talk(old, QUESTION)
    monkeypatch.setenv("SIMULACRA_EMBEDDING_MODEL", "other-embeddings")
    newer = default_embedding_model()

    [job] = reindex_all(model=newer, by=researcher)
    finish_jobs()

    assert job.ledger.count() == 2 and Vector.objects.filter(model=newer).count() == 3
    # Of another length, so that any comparison with them would fail.
    Vector.objects.filter(model=newer).update(embedding=[1, 2])
    assert len(talk(old, QUESTION).trace["recalled"]) == 2


def test_an_archived_project_does_not_keep_the_embedding_model_from_changing(project, researcher, fake_model):
    old = Project.objects.create(name="Last year")
    make_version(old), make_version(project)
    archive(project=old, by=researcher)

    assert [job.project for job in reindex_all(model=default_embedding_model(), by=researcher)] == [project]


def test_edited_prompts_are_used_and_recorded(start, talk, project, researcher, fake_model):
    terse = save_prompt_set(
        project=project, name="Terse", texts={"manner": "Be brief, $name. It costs $$5."}, by=researcher
    )

    reply = talk(start("prompt", prompt_set=terse), QUESTION)

    assert "Be brief, Odile Marsh. It costs $5." in fake_model.prompts[0]
    assert reply.speaker.agent.prompt_set == terse


@pytest.mark.parametrize(
    ("text", "complaint"),
    [("$facts $traits $age", r"\$age means"), ("$facts $traits $5", "without a name"), ("$facts", r"Put \$traits")],
)
def test_an_edited_prompt_must_keep_to_its_placeholders(project, researcher, text, complaint):
    with pytest.raises(UserError, match=complaint):
        save_prompt_set(project=project, name="Broken", texts={"persona": text}, by=researcher)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.integers(1, 40), min_size=1, max_size=60), max_size=6))
def test_chunks_fit_overlap_little_and_lose_no_word(lengths):
    paragraphs = [" ".join(f"{p}.{w}" + "x" * size for w, size in enumerate(sizes)) for p, sizes in enumerate(lengths)]
    story = Story(paragraphs=paragraphs)

    chunks = story_chunks(story)

    assert all(len(text) <= 512 and 0 <= paragraph < len(paragraphs) for text, paragraph in chunks)
    assert set(story.text.split()) <= {word for text, _ in chunks for word in text.split()}
    assert sum(len(text) for text, _ in chunks) <= len(story.text) + 32 * len(chunks)
