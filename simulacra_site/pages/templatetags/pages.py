"""Tags and filters available in every template."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

from django import template
from django.urls import reverse

from simulacra_site.pages.menus import Entry, menu_of
from simulacra_site.text import rounded

register = template.Library()


@register.simple_tag(takes_context=True)
def project_url(context: template.Context, name: str, *args: Any) -> str:
    return reverse(name, args=[context["project"].pk, *args])


@register.simple_tag(takes_context=True)
def project_menu(context: template.Context) -> dict[str, Any]:
    """The links of the menu, and those within the entry that this page lies under."""
    if not context.get("project"):
        return {}
    entries, view_name = menu_of(context["roles"]), context["request"].resolver_match.view_name

    def links(among: Sequence[Entry]) -> list[tuple[str, str, bool]]:
        return [(each.label, project_url(context, each.route), each.holds(view_name)) for each in among]

    here = next((each for each in entries if each.holds(view_name)), None)
    return {"links": links(entries), "here": here and here.label, "within": here and links(here.within)}


@register.filter
def at(mapping: Mapping[Any, Any], key: Any) -> Any:
    return mapping.get(key)


@register.filter
def figure(value: float | None, digits: int = 1) -> str:
    if value is None:
        return "undefined"
    text = rounded(value, digits)
    return text.lstrip("-") if float(text) == 0 else text.replace("-", "−")


@register.filter
def interval(ends: tuple[float, float] | None, digits: int = 1) -> str:
    return f"{figure(ends[0], digits)} to {figure(ends[1], digits)}" if ends else "undefined"


@register.filter
def p_value(p: float | None) -> str:
    return "< 0.001" if p is not None and p < 0.001 else figure(p, 3)


def figure_and_interval(value: float | None, ends: tuple[float, float] | None, digits: int = 1, unit: str = "") -> str:
    return figure(value, digits) + unit + (f" (95% interval {interval(ends, digits)})" if ends else "")


def p_equals(p: float | None) -> str:
    text = p_value(p)
    return f"p {text}" if text.startswith("<") else f"p = {text}"


@register.filter
def duration(seconds: float) -> str:
    if seconds < 50:
        return "under a minute"
    minutes = round(seconds / 60)
    return f"about {minutes} min" if minutes < 90 else f"about {seconds / 3600:.1f} hours"


@register.filter
def dollars(amount: Decimal | None) -> str:
    if amount is None:
        return "unknown"
    return "under $0.01" if 0 < amount < Decimal("0.01") else f"${amount:,.2f}"
