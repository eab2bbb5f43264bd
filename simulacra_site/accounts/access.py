"""Pages deny by default: a view is served only if it carries one of the rules here."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from django.conf import settings
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from simulacra_site.accounts.archiving import Archived
from simulacra_site.accounts.models import Project, Role, User
from simulacra_site.accounts.roles import projects_of, roles_of
from simulacra_site.outages import is_disk_full
from simulacra_site.pages.failures import refusal

View = TypeVar("View", bound=Callable[..., Any])


class SignedInRequest(HttpRequest):
    user: User


class ProjectRequest(SignedInRequest):
    """What a view under `allow` receives. The project's id is taken out of its arguments."""

    project: Project
    roles: frozenset[str]
    is_read_only: bool


@dataclass(frozen=True)
class Rule:
    needs_account: bool = True
    roles: frozenset[str] = frozenset()
    needs_administrator: bool = False

    def __call__(self, view: View) -> View:
        view.access_rule = self  # type: ignore[attr-defined]
        return view


# For pages open to all, and for those that check a link themselves.
public = Rule(needs_account=False)
signed_in = Rule()
administrators = Rule(needs_administrator=True)


def allow(*roles: Role) -> Rule:
    """Holders of any of these roles in the project that the address names."""
    return Rule(roles=frozenset(roles))


def even_if_archived(view: View) -> View:
    """For a form that changes no work: it reads, exports, sets who may read, or honours a participant's choice."""
    view.even_if_archived = True  # type: ignore[attr-defined]
    return view


class AccessMiddleware(MiddlewareMixin):
    def process_view(self, request: Any, view: Any, args: Any, kwargs: dict[str, Any]) -> HttpResponse | None:
        rule: Rule | None = getattr(view, "access_rule", None)
        if rule is None:
            raise PermissionDenied
        if rule.needs_account and not request.user.is_authenticated:
            return _to_sign_in(request)
        if rule.needs_administrator and not request.user.is_administrator:
            raise Http404
        if rule.roles:
            project = Project.objects.filter(pk=kwargs.pop("project")).first()
            roles = roles_of(request.user, project) if project else frozenset()
            # Not "forbidden", which would confirm that the thing exists.
            if not roles & rule.roles:
                raise Http404
            request.project, request.roles = project, roles
            request.is_read_only = request.project.is_archived and not hasattr(view, "even_if_archived")
            if request.is_read_only and request.method not in ("GET", "HEAD"):
                return refusal(request, Archived())
        return None


def _to_sign_in(request: HttpRequest) -> HttpResponse:
    if request.headers.get("HX-Request"):
        return HttpResponse(status=401, headers={"HX-Refresh": "true"})
    return redirect_to_login(request.get_full_path())


def page_context(request: HttpRequest) -> dict[str, Any]:
    user = getattr(request, "user", None)
    return {
        "project": getattr(request, "project", None),
        "roles": getattr(request, "roles", frozenset()),
        "university": settings.OIDC_NAME if settings.OIDC_ISSUER else "",
        # Functions, so that only the pages that show them pay for them.
        "is_disk_full": is_disk_full,
        "has_other_projects": lambda: isinstance(user, User) and projects_of(user).count() > 1,
    }
