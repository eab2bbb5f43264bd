from django.urls import path

from simulacra_site.api import views

app_name = "api"
urlpatterns = [
    path("", views.reference, name="reference"),
    path("tokens/", views.tokens, name="tokens"),
    path("tokens/<uuid:token_id>/revoke/", views.revoke, name="revoke"),
    path("v1/<path:route>", views.version_1, name="v1"),
]
