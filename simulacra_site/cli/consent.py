"""The terms on which a command enrols people."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from simulacra_site.cli.options import together
from simulacra_site.errors import UserError

if TYPE_CHECKING:
    from simulacra_site.llm.models import Endpoint

consent_options = together(
    click.option("--consent", default="", metavar="TEXT", help="The basis of consent of people not yet enrolled."),
    click.option(
        "--endpoint",
        "endpoints",
        multiple=True,
        metavar="NAME",
        help="One that may see their material: its name or address, local, or default for the default models'.",
    ),
)


def endpoints_named(names: Sequence[str]) -> list["Endpoint"]:
    from simulacra_site.llm.defaults import default_chat_model, default_embedding_model, embedded_endpoint
    from simulacra_site.llm.models import Endpoint

    if not names:
        return []
    special = {"default": [default_chat_model().endpoint, default_embedding_model().endpoint]}
    special["local"] = [embedded_endpoint()]
    known, found = list(Endpoint.objects.exclude(base_url="")), []
    for name in names:
        word = name.strip().rstrip("/").casefold()
        own = [each for each in known if word and word in (each.name.casefold(), each.base_url.rstrip("/").casefold())]
        if word not in special and len(own) != 1:
            offered = ", ".join([*special, *(each.base_url if own else str(each) for each in known)])
            raise UserError(f"“{name}” does not name one endpoint. Give one of: {offered}.")
        found += special.get(word, own)
    return list(dict.fromkeys(found))
