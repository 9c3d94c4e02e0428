"""Whether the visitor for whom a page is being built has had to prove who they are."""

from contextvars import ContextVar

import panel as pn

behind_token = ContextVar("behind_token", default=False)


def is_anonymous() -> bool:
    """Say whether this is a server's page with neither our token nor a login of Panel's."""
    is_served = pn.state.curdoc is not None and pn.state.curdoc.session_context is not None
    return is_served and not behind_token.get() and pn.state.user in (None, "guest")
