"""Closing and reopening accounts, and choosing administrators."""

from django.db import transaction
from django.db.models import Q, QuerySet

from simulacra_site.accounts.history import record_event
from simulacra_site.accounts.links import end_own_links
from simulacra_site.accounts.models import User
from simulacra_site.errors import UserError

# By the name of each change: what it sets, and what the audit log calls it.
CHANGES = {
    "close": ({"is_active": False}, "account closed"),
    "reopen": ({"is_active": True}, "account reopened"),
    "promote": ({"is_administrator": True}, "made an administrator"),
    "demote": ({"is_administrator": False}, "no longer an administrator"),
}


def accounts() -> QuerySet[User]:
    """Everyone but the judges who only ever come by a link."""
    return User.objects.filter(Q(email__isnull=False) | Q(university_id__isnull=False) | Q(is_administrator=True))


@transaction.atomic
def change_standing(*, user: User, change: str, by: User) -> None:
    fields, action = CHANGES[change]
    # Locked, or two administrators could remove each other and leave none.
    administrators = User.objects.filter(is_administrator=True, is_active=True).order_by("pk")
    if user == by or by not in administrators.select_for_update(no_key=True):
        raise UserError("Only another administrator can change this account.")
    User.objects.filter(pk=user.pk).update(**fields)
    end_own_links(user)
    record_event(action, project=None, actor=by, target=user.pk, detail=user.name)
