"""Who may reach each route. It is written out by hand, so that the views' own rules are checked against something."""

from django.urls import URLResolver, get_resolver

ADMINISTRATOR = frozenset({"administrator"})
RESEARCHERS = ADMINISTRATOR | {"researcher"}
REVIEWERS = ADMINISTRATOR | {"reviewer"}
STAFF = RESEARCHERS | REVIEWERS
MEMBERS = STAFF | {"judge"}
TIER_3 = frozenset({"tier 3"})
TIER_2 = TIER_3 | {"tier 2"}
TIER_1 = TIER_2 | {"tier 1"}
APPLICANTS = TIER_1 | {"applicant", "expired", "revoked"}
SIGNED_IN = MEMBERS | APPLICANTS | {"member of another project"}
EVERYONE = SIGNED_IN | {"stranger"}
# No account opens these, only the link that was sent.
LINK_HOLDER = frozenset()

_BY_AUDIENCE = {
    EVERYONE: {
        "": "health",
        "accounts": "sign-in sign-out forgotten university university-back",
        "bank": "apply",
        # The API itself takes tokens, not cookies, and has its own walk in tests/api.
        "api": "reference v1",
    },
    SIGNED_IN: {"": "home", "accounts": "account projects", "bank": "index", "api": "tokens revoke"},
    LINK_HOLDER: {
        "accounts": "enter invitation reset",
        "desk": "next task draft previous history enter consent guidelines practice story leave join",
        "privacy": "page held use download withdraw",
        "interview": "home consent about answers talk voice recording",
        "answering": "home consent part question",
    },
    MEMBERS: {"": "overview"},
    STAFF: {
        "jobs": "progress steer",
        "characters": "index detail",
        "workshop": "index character history revision stage",
        "chat": "memories",
        "transcripts": "index review",
    },
    REVIEWERS: {"workshop": "keep attend"},
    RESEARCHERS: {
        "": "run-sample agreement",
        "people": "index roles withdraw",
        "ledger": "index call",
        "workshop": "draw board enter rules pools download_pools edit_pool amend",
        "transfer": "upload people result export folder",
        "chat": "index prompts prompt-set conversation stop export turn branch mind retry",
        "runs": """index choose design compare compared-file detail cancel budget file rescore pair trials trial
            library library-import library-new library-example library-entry library-edit library-download
            library-archive validation-import validation-answers validation-table""",
        "studies": """index new detail act record answers blank-table scan settings preview judges pool-act judge
            report ratings report-file rehearse model-judges""",
        "interviews": """index new-script script edit-script script-file new board settings quotas invite links sitting
            recording""",
        "agents": "index person",
        "populations": "index new detail delete poll poll-file",
        "waves": "index new board act consent links answers",
        "matches": "index new detail steer file match move",
        "consent": "index person record",
        "banking": "index consent review",
    },
    ADMINISTRATOR: {
        "models": "index add-endpoint endpoint add-model model test retire defaults local adding",
        "banking": "settings decide",
        "administration": "index log projects shelve delete accounts account withdraw",
    },
    # Each at the address of their own access.
    APPLICANTS: {"bank": "desk"},
    TIER_1: {"bank": "fixed request file"},
    TIER_2: {"bank": "propose"},
    TIER_3: {"bank": "ask"},
}

AUDIENCES = {
    f"{namespace}:{name}".lstrip(":"): audience
    for audience, namespaces in _BY_AUDIENCE.items()
    for namespace, names in namespaces.items()
    for name in names.split()
}

# The only forms that an archived project still takes.
EVEN_IF_ARCHIVED = {
    *("people:index", "people:roles", "people:withdraw"),
    *("agreement", "transfer:export", "consent:person", "banking:decide"),
}


def routes(patterns=None, prefix="/", namespace=""):
    for each in get_resolver().url_patterns if patterns is None else patterns:
        if isinstance(each, URLResolver):
            inner = f"{namespace}{each.namespace}:" if each.namespace else namespace
            yield from routes(each.url_patterns, prefix + str(each.pattern), inner)
        else:
            yield f"{namespace}{each.name}", prefix + str(each.pattern)
