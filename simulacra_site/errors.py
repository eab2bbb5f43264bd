"""The one kind of exception that is shown to people as it stands."""


class UserError(Exception):
    """Says what happened, where, and what to do next. Pages show it; commands print it as one line."""

    # Of the page that shows it, and a link for that page to offer: its words and its address.
    status = 400
    way_on: tuple[str, str] | None = None
