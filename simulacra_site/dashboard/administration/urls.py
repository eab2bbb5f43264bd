"""The administrators' routes."""

from django.urls import path

from simulacra_site.dashboard.administration import views

app_name = "administration"

urlpatterns = [
    path("", views.index, name="index"),
    path("log/", views.log, name="log"),
    path("projects/", views.projects, name="projects"),
    path("projects/<int:project_id>/", views.shelve, name="shelve"),
    path("projects/<int:project_id>/delete/", views.delete, name="delete"),
    path("accounts/", views.accounts, name="accounts"),
    path("accounts/<uuid:user_id>/", views.account, name="account"),
    path("links/<uuid:link_id>/withdraw/", views.withdraw, name="withdraw"),
]
