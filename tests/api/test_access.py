"""Every route, with real ids, as every role, scope and tier, as a stranger and as a member of another project."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from simulacra_site.accounts.models import Project, User
from simulacra_site.api.v1 import access
from simulacra_site.api.v1.site import api
from simulacra_site.privacy.bank import asking, grants
from simulacra_site.privacy.bank.models import Access
from tests.api.calling import Program
from tests.api.walking import AUDIENCES, EVERYONE, address, all_of, operations
from tests.factories import finish_jobs, make_user
from tests.privacy.banking import make_access, regrant


def call(program, lab, name, **known):
    """Undone afterwards, so that each caller finds the same lab."""
    method, path = operations()[name]
    with transaction.atomic():
        before = list(program.user.sightings.values_list("pk", flat=True))
        response = program.send(
            method, address(path, **lab.ids, name=lab.names.get(name), **known), lab.bodies.get(name)
        )
        response.everything = all_of(response)
        response.seen = set(program.user.sightings.exclude(pk__in=before).values_list("kind", flat=True))
        transaction.set_rollback(True)
    return response


def test_every_route_has_an_audience_and_one_without_a_rule_is_open_to_nobody():
    """If this fails, say in tests/api/walking.py who may call the route."""
    assert set(operations()) == set(AUDIENCES)
    assert api.auth == [access.nobody]


def test_each_route_serves_its_audience_and_nobody_else(lab, project):
    accesses = {name: make_access(lab.bank, 3) for name in ("tier 1", "tier 2", "tier 3", "expired", "revoked")}
    own = {name: asking.ask_fixed(access=each, instrument="Drinks@1") for name, each in accesses.items()}
    finish_jobs()
    regrant(accesses["tier 1"], 1), regrant(accesses["tier 2"], 2)
    Access.objects.filter(pk=accesses["expired"].pk).update(expires_at=timezone.now() - timedelta(seconds=1))
    grants.refuse(access=accesses["revoked"], by=accesses["revoked"].user)
    accesses["applicant"] = make_access(lab.bank)
    elsewhere = Project.objects.create(name="Other")
    callers = {
        **{role: Program(make_user(project, role), project) for role in ("researcher", "reviewer", "judge")},
        **{name: Program(each.user, project) for name, each in accesses.items()},
        **{name: Program(make_user(project), project) for name in ("stranger", "former researcher")},
        "administrator": Program(User.objects.create_user(name="Admin", is_administrator=True), project),
        "reading token": Program(make_user(project, "researcher"), project, scope="read"),
        "chat token": Program(make_user(project, "researcher"), project, scope="chat"),
        # An administrator has a role here too, but not by this token.
        "member of another project": Program(User.objects.create_user(name="Far", is_administrator=True), elsewhere),
    }
    callers["stranger"].secret = "simulacra_" + "0" * 64
    assert set(callers) == EVERYONE

    wrong = []
    for who, caller in callers.items():
        request = own.get(who, own["tier 1"])
        known = {"access_id": accesses.get(who, request.access).pk, "request_id": request.pk}
        for name, audience in AUDIENCES.items():
            response = call(caller, lab, name, **known)
            expected = (200, 201, 202) if who in audience else (401, 403, 404, 422)
            tells = who not in audience and ("Odile" in response.everything or response.seen)
            if response.status_code not in expected or tells:
                wrong.append((who, name, response.everything[-200:]))
    assert wrong == []

    theirs = {"access_id": accesses["tier 3"].pk, "request_id": own["tier 1"].pk}
    assert call(callers["tier 3"], lab, "get_bank_request", **theirs).status_code == 404


def test_what_a_program_reads_counts_as_seen(lab, project):
    newcomer = Program(make_user(project, "researcher"), project)

    seen = {name: found for name in AUDIENCES if (found := call(newcomer, lab, name).seen)}

    by_kinds = {
        "character": "get_character",
        "chat": """start_conversation get_conversation list_turns say get_turn branch_conversation retry_reply
            stop_reply resume_reply create_chat_completion""",
        "run": """launch_run get_run pause_run resume_run cancel_run set_run_budget get_run_results get_run_report
            get_study list_judges get_study_report""",
        "run character": "list_trials export_run list_ratings export_study",
    }
    assert seen == {name: set(kinds.split()) for kinds, names in by_kinds.items() for name in names.split()}
    newcomer.get(address("/conversations/{conversation_id}/turns?traces=true", **lab.ids))
    assert newcomer.user.sightings.filter(kind="character").exists()


def test_an_archived_project_is_read_and_never_changed(lab, program, project):
    Project.objects.update(archived_at=timezone.now())

    for name, (method, _) in operations().items():
        if "researcher" in AUDIENCES[name]:
            is_reading = method == "GET" or name == "estimate_run"
            assert call(program, lab, name).status_code == (200 if is_reading else 409), name
