from django.urls import path

from simulacra_site.transfer import views
from simulacra_site.transfer.folders.views import zipped
from simulacra_site.transfer.people.views import import_people

app_name = "transfer"
urlpatterns = [
    path("import/", views.upload, name="upload"),
    path("import/<uuid:import_id>/", views.result, name="result"),
    path("import/transcripts/", import_people, name="people"),
    path("export/", views.export, name="export"),
    path("export/<slug:kind>/<uuid:record_id>.zip", zipped, name="folder"),
]
