"""Filters for the workshop's pages."""

from django import template

from characters.content import FUNCTION_NAMES

register = template.Library()


@register.filter
def time_spent(seconds: float | None) -> str:
    if not seconds:
        return "none yet"
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"


@register.filter
def spelled_out(function: str) -> str:
    return FUNCTION_NAMES.get(function, function)
