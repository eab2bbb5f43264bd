"""Runs the migrations of an empty database in a fraction of the usual time.

After each operation Django rebuilds every model related to the one it changed, and here all are related. An operation
that only adds to one table never looks at the others, so they can wait until some other kind of operation comes.
"""

from django.contrib.postgres.operations import CreateExtension
from django.db import migrations
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.state import ProjectState
from pgtrigger.migrations import AddTrigger

ADDITIONS = (
    CreateExtension,
    migrations.CreateModel,
    migrations.AddField,
    migrations.AddConstraint,
    migrations.AddIndex,
    AddTrigger,
)


class _GrowingState(ProjectState):
    only_adding = False

    def reload_model(self, app_label: str, model_name: str, delay: bool = False) -> None:
        if not self.only_adding:
            return super().reload_model(app_label, model_name, delay)
        self.is_delayed = True
        self.apps.unregister_model(app_label, model_name)
        return self.apps.render_multiple([self.models[app_label, model_name]])


def create_if_empty(connection: BaseDatabaseWrapper, *, only: set[tuple[str, str]] | None = None) -> None:
    """`only` names the migrations of an earlier release."""
    executor = MigrationExecutor(connection)
    if executor.loader.applied_migrations:
        return
    state = _GrowingState(real_apps=executor.loader.unmigrated_apps)
    for migration, _ in executor.migration_plan(executor.loader.graph.leaf_nodes()):
        if only is not None and (migration.app_label, migration.name) not in only:
            continue
        state.only_adding = all(isinstance(operation, ADDITIONS) for operation in migration.operations)
        if not state.only_adding and state.is_delayed:
            state.clear_delayed_apps_cache()
            state.is_delayed = False
        # Built before the migration copies the state, or each copy would build its own.
        state.apps  # noqa: B018
        executor.apply_migration(state, migration)
