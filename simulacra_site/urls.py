"""Every route. Those under /p/<project>/ belong to one project."""

from django.urls import URLPattern, URLResolver, include, path

from characters.interviews.sittings import urls as interviews
from experiments.waves import urls as waves
from simulacra_site.accounts import urls as accounts
from simulacra_site.dashboard import views as dashboard
from simulacra_site.dashboard.agreement_page import agreement_page
from simulacra_site.dashboard.default_models import default_models
from simulacra_site.llm import urls as llm
from simulacra_site.local import views as local
from simulacra_site.privacy import urls as privacy

models = [
    *llm.models,
    path("defaults/", default_models, name="defaults"),
    path("local/", local.local_models, name="local"),
    path("local/<uuid:job_id>/", local.adding, name="adding"),
]

in_project: list[URLPattern | URLResolver] = [
    path("", dashboard.overview, name="overview"),
    path("sample/", dashboard.run_sample, name="run-sample"),
    path("people/", include((accounts.people, "people"))),
    path("ledger/", include((llm.ledger, "ledger"))),
    path("jobs/", include("simulacra_site.jobs.urls")),
    path("characters/", include("characters.urls")),
    path("workshop/", include("characters.workshop.urls")),
    path("", include("simulacra_site.transfer.urls")),
    path("interviews/", include((interviews.researchers, "interviews"))),
    path("transcripts/", include("characters.interviews.review.urls")),
    path("agents/", include("simulation.people.urls")),
    path("populations/", include("experiments.populations.urls")),
    path("chat/", include("simulation.urls")),
    path("runs/", include("experiments.urls")),
    path("games/", include("experiments.matches.urls")),
    path("surveys/", include((waves.surveys, "waves"))),
    path("studies/", include("judging.urls")),
    path("consent/", include((privacy.consent, "consent"))),
    path("bank/", include((privacy.banking, "banking"))),
    path("agreement/", agreement_page, name="agreement"),
]

handler400 = "simulacra_site.pages.sizes.bad_request"
handler500 = "simulacra_site.pages.failures.server_error"

urlpatterns = [
    path("", dashboard.home, name="home"),
    path("health", dashboard.health, name="health"),
    path("", include((accounts.own, "accounts"))),
    path("administration/", include("simulacra_site.dashboard.administration.urls")),
    path("models/", include((models, "models"))),
    path("answer/<token>/", include((waves.answering, "answering"))),
    path("judge/", include("judging.desk.urls")),
    path("take-part/<token>/", include((interviews.participants, "interview"))),
    path("me/<token>/", include((privacy.own, "privacy"))),
    path("bank/", include((privacy.bank, "bank"))),
    path("api/", include("simulacra_site.api.urls")),
    path("p/<int:project>/", include(in_project)),
]
