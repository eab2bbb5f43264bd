"""Routes for one's own account, and for the people of a project."""

from django.contrib.auth.views import LogoutView
from django.urls import path

from simulacra_site.accounts import people as people_views
from simulacra_site.accounts import signing_in, university_views, views
from simulacra_site.accounts.access import public

own = [
    path("sign-in/", signing_in.with_password, name="sign-in"),
    path("sign-in/<token>/", signing_in.enter, name="enter"),
    path("sign-out/", public(LogoutView.as_view()), name="sign-out"),
    path("reset/", signing_in.forgotten, name="forgotten"),
    path("reset/<token>/", signing_in.reset, name="reset"),
    path("university/", university_views.leave, name="university"),
    path("university/back/", university_views.back, name="university-back"),
    path("invitation/<token>/", views.invitation, name="invitation"),
    path("account/", views.account, name="account"),
    path("projects/", views.projects, name="projects"),
]

people = [
    path("", people_views.index, name="index"),
    path("<uuid:user_id>/roles/", people_views.change_roles, name="roles"),
    path("invitations/<uuid:link_id>/withdraw/", people_views.withdraw, name="withdraw"),
]
