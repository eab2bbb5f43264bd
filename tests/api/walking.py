"""Who may call each route. It is written out by hand, so that the routes' own rules are checked against something."""

import re
import uuid
from io import BytesIO
from zipfile import ZipFile

from simulacra_site.api.v1.site import api

RESEARCHERS = frozenset({"administrator", "researcher"})
READERS = RESEARCHERS | {"reading token"}
TIER_3 = frozenset({"tier 3"})
TIER_2 = TIER_3 | {"tier 2"}
TIER_1 = TIER_2 | {"tier 1"}
APPLICANTS = TIER_1 | {"applicant", "expired", "revoked"}
# Its token is for its own project, so it reaches whatever names nothing of this one.
NEIGHBOUR = frozenset({"member of another project"})
TOKENS = READERS | APPLICANTS | NEIGHBOUR | {"reviewer", "judge", "chat token", "former researcher"}
EVERYONE = TOKENS | {"stranger"}

_BY_AUDIENCE = [
    (EVERYONE, "document"),
    (TOKENS, "get_token"),
    (TOKENS - {"chat token"}, "list_bank_accesses"),
    (READERS | NEIGHBOUR | {"reviewer"}, "list_characters"),
    (READERS | {"reviewer"}, "get_character"),
    (
        READERS | NEIGHBOUR,
        """list_methods list_chat_models list_prompt_sets list_populations list_instruments list_participants
        list_conversations list_runs list_studies""",
    ),
    (
        READERS,
        """get_instrument get_conversation list_turns get_turn estimate_run get_run get_run_results get_run_report
        list_trials export_run get_study list_judges list_ratings get_study_report export_study""",
    ),
    (
        RESEARCHERS,
        """start_conversation say branch_conversation retry_reply stop_reply resume_reply launch_run pause_run
        resume_run cancel_run set_run_budget""",
    ),
    (READERS | NEIGHBOUR | {"chat token"}, "list_models"),
    (READERS | {"chat token"}, "get_model"),
    (RESEARCHERS | {"chat token"}, "create_chat_completion"),
    # Each at the address of their own access.
    (APPLICANTS, "list_bank_requests"),
    (TIER_1, "ask_fixed_instrument get_bank_request cancel_bank_request"),
    (TIER_2, "propose_questions"),
    (TIER_3, "ask_open_questions"),
]
AUDIENCES = {name: audience for audience, names in _BY_AUDIENCE for name in names.split()}


def operations():
    """By name: its method and its path."""
    return {
        operation.view_func.__name__: (operation.methods[0], path)
        for router in api._get_bound_routers()
        for path, view in router.path_operations.items()
        for operation in view.operations
    }


def address(path, **known):
    return re.sub(r"\{(?:\w+:)?(\w+)\}", lambda found: str(known.get(found[1], uuid.uuid4())), path)


def all_of(response):
    """Its status, headers and body, with a zip's files unpacked."""
    body = response.getvalue()
    if response["Content-Type"] == "application/zip":
        with ZipFile(BytesIO(body)) as archive:
            body = b"\n".join(name.encode() + archive.read(name) for name in archive.namelist())
    return f"{response.status_code}\n{response.serialize_headers().decode()}\n{body.decode()}"
