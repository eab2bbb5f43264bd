"""The JSON API, its tokens, and characters as models on an OpenAI-compatible route."""
