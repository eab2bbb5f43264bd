"""The caller's own token, and what a conversation or a run can be made of."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from django import forms
from django.db.models import Count
from django.http import Http404
from ninja import Query, Router
from pydantic import Field, JsonValue

from experiments.instruments.base import Instrument
from experiments.instruments.registry import INSTRUMENTS
from experiments.library.models import Kind, Version
from experiments.library.shelf import find_version, offered
from simulacra_site.accounts.models import Project
from simulacra_site.api.models import Token
from simulacra_site.api.spending import balance_of
from simulacra_site.api.v1.access import ApiRequest, any_token, researchers_read
from simulacra_site.api.v1.shapes import Name, Out, Page, Paging, page_of
from simulacra_site.llm.defaults import chat_models
from simulation.methods.registry import METHODS

router = Router(tags=["Catalogue"])


class TokenOut(Out):
    name: str
    owner: str
    project: str | None = Field(description="Null unless the owner has a role in it.")
    roles: list[str]
    scope: Token.Scope
    expires_at: datetime
    limit: float | None
    spent: float | None = Field(description="Of the limit. A call of unknown cost counts at its worst.")
    reserved: float | None = Field(description="What its unfinished runs and replies may still spend.")


class MethodOut(Out):
    name: str
    description: str
    subject_kind: str = Field(description="What it simulates: a character, a person or a prototype.")
    calls: int = Field(description="To a chat model, for each reply.")
    remembers: bool = Field(description="Whether it recalls a conversation's earlier turns, and is not shown them all.")
    variant_of: str


class ChatModelOut(Out):
    id: UUID
    name: str
    context_tokens: int
    input_price: float | None = Field(description="For a million tokens.")
    output_price: float | None
    is_for_trying_only: bool


class PromptSetOut(Out):
    id: UUID
    name: str


class PopulationOut(Out):
    id: UUID
    name: str
    size: int


class OptionOut(Out):
    name: str
    label: str
    help: str
    type: Literal["integer", "boolean", "string"]
    default: JsonValue
    choices: list[str] | None


class InstrumentOut(Out):
    name: str = Field(description="What a run names it by. A lab's questionnaire is name@version.")
    title: str
    description: str
    is_built_in: bool
    subject_kinds: list[str]
    measure: str


class InstrumentDetailOut(InstrumentOut):
    options: list[OptionOut]
    questionnaire: dict[str, Any] | None = Field(description="A lab's questionnaire, as its library holds it.")


@router.get("/token", auth=any_token, response=TokenOut)
def get_token(request: ApiRequest) -> dict[str, Any]:
    """The token that this request was made with."""
    token = request.auth
    balance = None if token.limit is None else balance_of(token)
    return {
        **{name: getattr(token, name) for name in ("name", "scope", "expires_at", "limit")},
        "owner": token.user.name,
        "project": token.project.name if request.roles else None,
        "roles": sorted(request.roles),
        "spent": balance and balance.spent,
        "reserved": balance and balance.reserved,
    }


@router.get("/methods", auth=researchers_read, response=Page[MethodOut])
def list_methods(request: ApiRequest, paging: Query[Paging]) -> dict[str, Any]:
    return page_of(request, paging, list(METHODS.values()))


@router.get("/chat-models", auth=researchers_read, response=Page[ChatModelOut])
def list_chat_models(request: ApiRequest, paging: Query[Paging]) -> dict[str, Any]:
    """The language models that agents can run on, the default first."""
    return page_of(request, paging, chat_models())


@router.get("/prompt-sets", auth=researchers_read, response=Page[PromptSetOut])
def list_prompt_sets(request: ApiRequest, paging: Query[Paging]) -> dict[str, Any]:
    return page_of(request, paging, request.project.prompt_sets.defer("texts").order_by("created_at"))


@router.get("/populations", auth=researchers_read, response=Page[PopulationOut])
def list_populations(request: ApiRequest, paging: Query[Paging]) -> dict[str, Any]:
    return page_of(request, paging, request.project.populations.annotate(size=Count("members")).order_by("created_at"))


@router.get("/instruments", auth=researchers_read, response=Page[InstrumentOut])
def list_instruments(request: ApiRequest, paging: Query[Paging]) -> dict[str, Any]:
    """Those built in, then the latest version of each of the lab's questionnaires."""
    built_in = [_built_in(each) for each in INSTRUMENTS.values() if each.name != Kind.QUESTIONNAIRE]
    return page_of(request, paging, [*built_in, *map(_own, offered(request.project, Kind.QUESTIONNAIRE))])


@router.get("/instruments/{path:name}", auth=researchers_read, response=InstrumentDetailOut)
def get_instrument(request: ApiRequest, name: Name) -> dict[str, Any]:
    """With the options that a run of it takes."""
    if instrument := INSTRUMENTS.get(name):
        return {**_built_in(instrument), "options": _options(instrument, request.project), "questionnaire": None}
    if (version := find_version(request.project, Kind.QUESTIONNAIRE, name)) is None:
        raise Http404
    options = _options(INSTRUMENTS[Kind.QUESTIONNAIRE], request.project)
    unimplied = [each for each in options if each["name"] != Kind.QUESTIONNAIRE]
    return {**_own(version), "options": unimplied, "questionnaire": version.data}


def _built_in(instrument: Instrument) -> dict[str, Any]:
    shown = ("name", "title", "description", "subject_kinds", "measure")
    return {"is_built_in": True, **{name: getattr(instrument, name) for name in shown}}


def _own(version: Version) -> dict[str, Any]:
    about = {"name": version.handle, "title": str(version), "description": version.holds, "is_built_in": False}
    return _built_in(INSTRUMENTS[Kind.QUESTIONNAIRE]) | about


def _options(instrument: Instrument, project: Project) -> list[dict[str, Any]]:
    types = {forms.IntegerField: "integer", forms.BooleanField: "boolean"}
    return [
        {
            "name": each.name,
            "label": each.label,
            "help": each.help_text,
            "type": types.get(type(each.field), "string"),
            "default": each.initial,
            "choices": [value for value, _ in getattr(each.field, "choices", ())] or None,
        }
        for each in instrument.Options(project=project)
    ]
