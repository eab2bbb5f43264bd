"""Django's command, with a quicker way through the migrations of an empty database."""

from typing import Any

from django.core.management.commands import migrate
from django.db import connections

from simulacra_site.schema.creating import create_if_empty


class Command(migrate.Command):
    def handle(self, *args: Any, **options: Any) -> None:
        unusual = ("app_label", "fake", "fake_initial", "plan", "check_unapplied", "prune")
        if not any(options[name] for name in unusual):
            create_if_empty(connections[options["database"]])
        super().handle(*args, **options)
