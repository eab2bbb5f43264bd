"""`simulacra compact`."""

from dataclasses import asdict

import click

from simulacra_site.cli.options import json_option
from simulacra_site.cli.printing import print_json
from simulacra_site.cli.session import opened_project


@click.command()
@json_option
def compact(as_json: bool) -> None:
    """Rewrite the database's files, so that erased text is gone from them too.

    Each table is locked while it is rewritten, and needs its own size in free space.
    """
    with opened_project(None, reading=True):
        from simulacra_site.privacy import compaction

        done = compaction.compact()
        if as_json:
            print_json(asdict(done))
        else:
            rest = "" if done.cleared_log else " The write-ahead log and column statistics need a superuser."
            click.echo(f"Rewrote {done.tables} tables.{rest}")
