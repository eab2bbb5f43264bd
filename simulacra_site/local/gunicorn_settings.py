"""Read by gunicorn, so that its own messages take the form of ours."""

from simulacra_site.logs import logging_settings

logconfig_dict = logging_settings()
