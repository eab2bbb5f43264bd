"""The entry point for web servers."""

import os
from importlib import import_module

from django.conf import settings
from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "simulacra_site.settings")
application = get_wsgi_application()
# Now, and not while the first visitor of each process waits.
import_module(settings.ROOT_URLCONF)
