import threading
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from io import BytesIO
from zipfile import ZipFile

import pytest
from django.db import connection
from django.db.models import Sum

from experiments.instruments.registry import INSTRUMENTS
from experiments.models import Run
from experiments.runs import summary_of
from simulacra_site.llm.models import Call
from simulacra_site.privacy.models import Export
from simulacra_site.privacy.withdrawal import withdraw
from simulacra_site.transfer.folders.verifying import verify_folder
from tests.api.calling import Program, body_of, refusal_of, set_prices
from tests.factories import finish_jobs, make_version
from tests.fake_model import completion, prompt_of
from tests.people import make_participants


def test_a_run_from_its_estimate_to_its_folder(program, design, fake_model, tmp_path):
    def reply(request):
        prompt = prompt_of(request)
        return (
            {"answer": "41"} if "How old" in prompt else completion(None, refusal="No.") if "wage" in prompt else None
        )

    fake_model.reply = reply
    set_prices(1, 2)
    estimate = program.post("/run-estimates", design)
    assert (estimate["trials"], estimate["calls"], fake_model.requests, Run.objects.count()) == (3, 3, [], 0)

    run = f"/runs/{program.post('/runs', {**design, 'budget': 1, 'temperature': 0})['id']}"
    assert "not finished" in program.get(f"{run}/results")["warnings"][0]
    finish_jobs()

    progress = program.get(run)["progress"]
    assert (progress["status"], progress["calls"], progress["cost"]) == ("finished", 3, pytest.approx(3 * 140e-6))
    assert {each["temperature"] for each in fake_model.requests} == {0}
    trials = {each["question"]: each for each in program.get(f"{run}/trials")["items"]}
    assert [trials["How old are you?"][name] for name in ("answer", "score", "outcome")] == ["41", 1, "answered"]
    [refused] = program.get(f"{run}/trials?outcome=refused")["items"]
    assert (refused["score"], refused["answer"]) == (None, None)
    [result] = program.get(f"{run}/results")["conditions"]
    assert result["outcomes"] == {"answered": 2, "refused": 1}
    assert result["score"] == summary_of(Run.objects.get())["conditions"][0]["score"] == 25
    tables = {table["key"]: table for each in program.get(f"{run}/report")["sections"] for table in each["tables"]}
    assert tables["outcomes"]["rows"][0][:4] == ["prompt", 3, 2, 1]
    ZipFile(BytesIO(program.send("GET", f"{run}/export").getvalue())).extractall(tmp_path)
    assert verify_folder(tmp_path / "run-1").problems == []


def test_a_launch_that_is_sent_again_launches_nothing(program, design, project):
    assert refusal_of(program.send("POST", "/runs", design, key=None))[0] == 400
    assert refusal_of(program.send("POST", "/runs", {**design, "methods": ["magic"]}, key="a"))[0] == 422

    first = program.send("POST", "/runs", design, key="a")
    again = Program(program.user, project).send("POST", "/runs", dict(reversed(design.items())), key="a")

    assert body_of(first)["id"] == body_of(again)["id"]
    assert (first["Idempotent-Replayed"], again["Idempotent-Replayed"]) == ("false", "true")
    assert refusal_of(program.send("POST", "/runs", {**design, "seed": 2}, key="a"))[0] == 409
    assert Run.objects.count() == 1


def test_launches_that_arrive_together_make_one_run(transactional_db, program, design):
    program.get("/chat-models")
    together = threading.Barrier(4)

    def launch(_):
        together.wait()
        try:
            return program.post("/runs", design, key="same")["id"]
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(launch, range(4))) == {str(Run.objects.get().pk)}


def test_a_run_pauses_at_its_budget_and_resumes_without_asking_twice(program, design, fake_model):
    assert "no prices" in refusal_of(program.send("POST", "/runs", {**design, "budget": 1}))[1]
    set_prices(0, 1000)
    run = f"/runs/{program.post('/runs', {**design, 'budget': 0.001})['id']}"
    finish_jobs()
    assert "budget" in program.get(run)["progress"]["message"] and fake_model.requests == []

    body_of(program.send("PUT", f"{run}/budget", {"budget": 5}))
    assert [program.post(f"{run}/resume")["progress"]["status"] for _ in range(2)] == ["queued"] * 2
    finish_jobs()

    assert (program.post(f"{run}/cancel")["progress"]["status"], len(fake_model.requests)) == ("finished", 3)
    other = f"/runs/{program.post('/runs', design)['id']}"
    assert [program.post(f"{other}/{act}")["progress"]["status"] for act in ("pause", "cancel")] == [
        "paused",
        "cancelled",
    ]
    assert "cancelled" in refusal_of(program.send("POST", f"{other}/resume"))[1]


def test_a_tokens_runs_share_its_limit(program, design, project):
    set_prices(0, 1000)
    limited = Program(program.user, project, limit=Decimal(3))
    first = limited.post("/runs", {**design, "budget": 2})["id"]

    assert refusal_of(limited.send("POST", "/runs", {**design, "budget": 2}))[0] == 402
    assert limited.post("/runs", design)["progress"]["budget"] == 1
    assert refusal_of(limited.send("PUT", f"/runs/{first}/budget", {"budget": 2.5}))[0] == 402
    assert body_of(limited.send("PUT", f"/runs/{first}/budget", {"budget": None}))["progress"]["budget"] == 2
    finish_jobs()

    cost = float(Call.objects.aggregate(all=Sum("cost"))["all"])
    assert [limited.get("/token")[name] for name in ("spent", "reserved")] == [cost, 0] and cost == 0.12
    assert Run.objects.count() == 2


def test_people_are_asked_only_with_consent_and_what_is_read_of_them_is_on_record(program, project):
    willing, leaving = make_participants(project, [{"name": "Zqname", "email": "zq@example.org"}, {}])
    [unwilling] = make_participants(project, 1, endpoints=[])
    listed = program.get("/participants")
    design = {"instrument": "games", "methods": ["demographic"], "participants": [e["id"] for e in listed["items"]]}
    assert "zq" not in str(listed).lower()
    for route in ("/run-estimates", "/runs"):
        assert f"consent of {unwilling}" in refusal_of(program.send("POST", route, design))[1]

    run = f"/runs/{program.post('/runs', {**design, 'skip_unfit': True})['id']}"
    finish_jobs()
    program.get(f"{run}/trials"), program.get(f"{run}/trials")

    assert set(Export.objects.get().people.all()) == {willing, leaving}
    withdraw(participant=leaving)
    assert {each["subject"] for each in program.get(f"{run}/trials")["items"]} == {str(willing.pk)}
    warnings = " ".join(program.get(f"{run}/results")["warnings"])
    assert "withdrew" in warnings and "Left out" in warnings


def test_a_list_comes_whole_by_its_pages_while_more_is_added(program, project):
    names = ["Zoe Marsh", "Yan Marsh", "Bo Reyl", "Xia Marsh"]
    for name in names:
        make_version(project, name)
    first = program.get("/characters?limit=2&name=marsh")
    make_version(project, "Abe Marsh")

    rest = program.get(first["next"])

    assert [each["name"][:3] for each in first["items"] + rest["items"]] == ["Zoe", "Yan", "Xia", "Abe"]
    assert (rest["count"], rest["next"]) == (4, None)
    assert refusal_of(program.send("GET", "/characters?nmae=marsh")) == (400, "This route takes no parameter “nmae”.")


def test_each_instruments_options_are_described_and_taken_back(program, design):
    for listed in program.get("/instruments")["items"]:
        options = {each["name"]: each["default"] for each in program.get(f"/instruments/{listed['name']}")["options"]}
        assert set(options) == set(INSTRUMENTS[listed["name"]].Options.base_fields)
        assert program.post("/run-estimates", {**design, "instrument": listed["name"], "options": options})["trials"]


@pytest.mark.parametrize(
    "body, status, named",
    [
        ('{"instrument": "jung", "methods": ["rag"], "repeat": 3}', 400, "repeat"),
        ('{"instrument": "jung", "methods": ["rag"], "repeats": true}', 400, "repeats"),
        ('{"instrument": "jung", "methods": ["rag"], "budget": NaN}', 400, "budget"),
        ('{"instrument": "ju\\u0000\\ud800", "methods": ["rag"]}', 422, "no instrument"),
        ('{"instrument": ', 400, "JSON"),
        ("[" * 100 + "]" * 100, 400, "nested"),
        ("[" * 100_000, 400, "JSON"),
        (" " * 11_000_000, 413, "too large"),
    ],
    ids=range(8),
)
def test_bad_input_is_named(program, body, status, named):
    found, message = refusal_of(program.send("POST", "/runs", body))

    assert found == status and named in message
