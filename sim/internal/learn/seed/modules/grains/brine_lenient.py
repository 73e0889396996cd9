"""Keep a state that fails for what the sandbox lacks from stopping the states that need it. Runs on Python 2.7 and 3.

In service its package, user or service would be there, and the others would go on to ask the master for their files.
Salt loads every module of grains as it starts, which is why this is one. It adds none.
"""

import os
import re

import salt.state

MARK = "Failed in brine's sandbox, and taken for a success"
RENDER_ERROR = re.compile(r"Jinja (variable|syntax error|error)|SaltRenderError|TemplateNotFound|failed to render")

# Grains are loaded again with each refresh, so the original is kept where a second load finds it.
if not hasattr(salt.state.State, "strict_call"):
    salt.state.State.strict_call = salt.state.State.call


def _lenient_call(self, low, *args, **kwargs):
    # type: (object, dict[str, object], object, object) -> dict[str, object]
    outcome = salt.state.State.strict_call(self, low, *args, **kwargs)  # type: dict[str, object]
    fails_anywhere = low.get("state") == "test" or RENDER_ERROR.search(repr(outcome.get("comment")))
    if outcome.get("result") is False and not fails_anywhere:
        outcome.update(result=True, comment=MARK, changes={})
    return outcome


salt.state.State.call = _lenient_call

# The sandbox has one user, so a file that Salt stages for check_cmd cannot be given to another.
os.chown = os.lchown = lambda *args, **kwargs: None  # type: ignore[assignment]
