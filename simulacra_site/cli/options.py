"""Options that several commands share."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import click

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

project_option = click.option("--project", metavar="NAME", help="Work in this project, not the first.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")


class NumberRange(click.FloatRange):
    """Click's own lets "nan" through, since that is neither too small nor too large."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        number: float = super().convert(value, param, ctx)
        if math.isnan(number):
            self.fail(f"{value} is not a number.", param, ctx)
        return number


def list_option(*names: str, **settings: Any) -> Decorator:
    """Values with commas between. Given twice it adds up, where click would keep only the last."""

    def split(context: click.Context, option: click.Parameter, given: Sequence[str]) -> list[str] | None:
        return [value.strip() for each in given for value in each.split(",") if value.strip()] if given else None

    return click.option(*names, multiple=True, callback=split, **settings)


def together(*options: Decorator) -> Decorator:
    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate
