"""Who may call a route. Each names one of these rules, and one that names none is open to nobody."""

from django.http import HttpRequest
from ninja.errors import HttpError
from ninja.security import HttpBearer

from simulacra_site.accounts.access import ProjectRequest
from simulacra_site.accounts.archiving import require_open
from simulacra_site.accounts.models import Role
from simulacra_site.accounts.roles import STAFF, roles_of
from simulacra_site.api.models import Token
from simulacra_site.api.tokens import find_token

Scope = Token.Scope
NO_TOKEN = (
    "Send a token, as “Authorization: Bearer …”. If you did, it has expired, been revoked or been mistyped. "
    "Make one under your account, at API tokens."
)


class ApiRequest(ProjectRequest):
    """Like a page's request, so that the pages' own look-ups and their sightings serve here too."""

    auth: Token


class Bearer(HttpBearer):
    openapi_description = "A token from the page API tokens, under your account."

    def __init__(self, *scopes: str, roles: frozenset[str] | None, writes: bool = False) -> None:
        """With `roles` of None, the route itself finds only what is the caller's own."""
        super().__init__()
        self.scopes, self.roles, self.writes = scopes, roles, writes

    def __call__(self, request: HttpRequest) -> Token:
        if (token := super().__call__(request)) is None:
            raise HttpError(401, NO_TOKEN)
        return token

    def authenticate(self, request: HttpRequest, token: str) -> Token | None:
        if (found := find_token(token)) is None:
            return None
        roles = roles_of(found.user, found.project)
        if self.roles is not None and not roles & self.roles:
            raise HttpError(403, "The token’s owner has no role in its project that allows this.")
        if found.scope not in self.scopes:
            raise HttpError(403, f"This token’s scope is {found.scope}, and this needs {' or '.join(self.scopes)}.")
        if self.writes:
            require_open(found.project)
        vars(request).update(user=found.user, project=found.project, roles=roles)
        return found


_RESEARCHERS = frozenset({Role.RESEARCHER.value})

nobody = Bearer(roles=frozenset())
any_token = Bearer(*Scope.values, roles=None)
staff_read = Bearer(Scope.READ, Scope.FULL, roles=STAFF)
researchers_read = Bearer(Scope.READ, Scope.FULL, roles=_RESEARCHERS)
researchers_write = Bearer(Scope.FULL, roles=_RESEARCHERS, writes=True)
researchers_list_agents = Bearer(*Scope.values, roles=_RESEARCHERS)
researchers_chat = Bearer(Scope.CHAT, Scope.FULL, roles=_RESEARCHERS, writes=True)
grantees_read = Bearer(Scope.READ, Scope.FULL, roles=None)
grantees_write = Bearer(Scope.FULL, roles=None, writes=True)
