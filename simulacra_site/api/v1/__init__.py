"""Version 1. Programs rely on these routes and fields: add to them, but never rename or remove one."""
