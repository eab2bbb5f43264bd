"""Markers are planted in everything secret, and each route is searched for them at every phase of a study."""

import pytest

from characters.content import Story
from experiments.models import Trial
from judging import key
from judging.models import Packet
from judging.studies import close_study, unblind_study
from simulacra_site.accounts.roles import grant
from tests.api.calling import Program, refusal_of
from tests.api.walking import address, all_of, operations
from tests.factories import make_version
from tests.judging.building import finish, judge_named, make_run, make_study
from tests.judging.crawling import leaks

# A researcher knows which methods a study compares, and the blind folder lists them. Which is which is the key.
WHAT_IS_COMPARED = ["zqmethod", "zqlabel", "zqmodel"]
TEXTS = ["zqanswer", "zqwriting", "zqstory", "zqbiography", "trace of"]


def marked_study(researcher, project, methods=("zqmethod1", "zqmethod2")):
    version = make_version(project, "Zqname Marsh", story=Story(paragraphs=["zqstory"]), biography="zqbiography")
    run = make_run(
        researcher,
        versions=[version],
        methods=methods,
        label=lambda method: f"zqlabel{method[-1]}",
        model_name="zqmodel",
        name="zqrun",
        scenarios=2,
        answer=lambda version, method, number, _: f"I would say zqanswer{method[-1]} {number}.",
    )
    study = make_study(run, fewest_statements=1)
    finish(study, write=lambda task: f"I would write zqwriting of {task.pk.hex[:6]} here.")
    return study, {"study_id": study.pk, "run_id": run.pk, "character_id": version.character_id, "number": 1}


def ids_behind(study):
    ids = [*Trial.objects.values_list("pk", flat=True), *Packet.objects.values_list("pk", flat=True)]
    return [
        *ids,
        key.source_of(study).run_id,
        *(each for arm in key.arms_of(study) for each in (arm.pk, arm.condition_id)),
    ]


def read(program, known, *, under=""):
    """Every route under that path, with each way of counting."""
    return {
        f"{method} {at}": all_of(program.send(method, at, None if method == "GET" else {}))
        for method, path in operations().values()
        for query in ("", "?counting=all", "?counting=strict")
        if path.startswith(under) and (not query or path.endswith(("ratings", "report")))
        for at in [address(path, **known) + query]
    }


def test_no_marker_reaches_a_judges_token_and_no_study_route_gives_the_key_before_unblinding(
    program, researcher, project
):
    study, known = marked_study(researcher, project)
    judge = judge_named(study, "O1").user
    grant(user=judge, project=project, roles=["judge"])
    judges_program = Program(judge, project)

    def check(is_blind):
        secrets = [*WHAT_IS_COMPARED, *TEXTS, *ids_behind(study), "zqname", "zqrun", study.pk]
        assert leaks(read(judges_program, known), secrets) == set()
        pages = read(program, known, under="/studies")
        found = {secret for secret, _ in leaks(pages, [*TEXTS, *ids_behind(study)])}
        but_the_folder = {at: page for at, page in pages.items() if not at.endswith("/export")}
        found |= {secret for secret, _ in leaks(but_the_folder, WHAT_IS_COMPARED)}
        ratings = program.get(f"/studies/{study.pk}/ratings")["items"]
        assert (
            ratings
            and all((each["method"], each["seconds"], each["scenario"]) == (None,) * 3 for each in ratings) == is_blind
        )
        return found

    assert check(is_blind=True) == set()
    close_study(study=study, by=researcher)
    assert check(is_blind=True) == set()
    assert set(program.get(f"/studies/{study.pk}/report")["agreement"]) == {"fit", "similarity"}
    unblind_study(study=study, by=researcher)
    assert {"zqlabel", "zqanswer", "zqwriting"} <= check(is_blind=False), "The search does find them once it may."


@pytest.mark.parametrize("route", ["ratings", "report", "export"])
def test_a_study_of_one_method_gives_no_score_while_it_is_blind(route, program, researcher, project):
    study, _ = marked_study(researcher, project, methods=["zqmethod1"])
    close_study(study=study, by=researcher)

    status, message = refusal_of(program.send("GET", f"/studies/{study.pk}/{route}"))

    assert status == 422 and "any score is a score by method" in message


def test_an_observer_who_is_also_a_reviewer_is_put_on_hold_by_what_their_program_reads(program, researcher, project):
    study, known = marked_study(researcher, project)
    judge = judge_named(study, "O1")
    grant(user=judge.user, project=project, roles=["reviewer"])

    def on_hold():
        judges = program.get(f"/studies/{study.pk}/judges")["items"]
        return [each["judge"] for each in judges if each["state"] == "On hold"]

    assert on_hold() == []
    Program(judge.user, project).get(f"/characters/{known['character_id']}")
    assert on_hold() == [judge.pseudonym]
