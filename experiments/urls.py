from django.urls import include, path

from experiments import comparison_views, launch_views, trial_views, views
from experiments.validation import views as validation
from experiments.validation.importing.views import import_answers

app_name = "runs"
urlpatterns = [
    path("", views.index, name="index"),
    path("library/", include("experiments.library.urls")),
    path("new/", launch_views.choose, name="choose"),
    path("new/<slug:name>/", launch_views.design, name="design"),
    path("answers/", import_answers, name="validation-import"),
    path("compare/", comparison_views.compare, name="compare"),
    path("compare/files/<str:name>", comparison_views.compared_file, name="compared-file"),
    path("<uuid:run_id>/", views.detail, name="detail"),
    path("<uuid:run_id>/cancel/", views.cancel, name="cancel"),
    path("<uuid:run_id>/budget/", views.budget, name="budget"),
    path("<uuid:run_id>/files/<str:name>", views.file, name="file"),
    path("<uuid:run_id>/rescore/", views.rescore, name="rescore"),
    path("<uuid:run_id>/pair/", trial_views.pair, name="pair"),
    path("<uuid:run_id>/answers/", validation.answers, name="validation-answers"),
    path("<uuid:run_id>/table/", validation.table, name="validation-table"),
    path("<uuid:run_id>/trials/", trial_views.trials, name="trials"),
    path("<uuid:run_id>/trials/<uuid:trial_id>/", trial_views.trial, name="trial"),
]
