"""Agents as models: a stateless client's requests become the turns of ordinary conversations."""
