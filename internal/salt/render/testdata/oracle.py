"""Renders a template as app/init.sls with Salt's own Jinja renderer."""

import copy
import io
import os
import tempfile

import salt.config
import salt.loader
import salt.utils.secret
import salt.utils.yaml

here = os.path.dirname(os.path.abspath(__file__))
scratch = tempfile.TemporaryDirectory()
with open(os.path.join(here, "host.yaml")) as source:
    host = salt.utils.yaml.safe_load(source)
overrides = {
    "id": "web-1",
    "master": "127.0.0.1",
    "file_client": "local",
    "root_dir": scratch.name,
    "file_roots": {"base": [os.path.join(here, "tree")]},
    "site": {"name": "north"},
}
opts = salt.config.apply_minion_config(overrides)
opts.update(host)
# A minion holds the pillar that it has fetched in this wrapping.
opts["pillar"] = salt.utils.secret.hide(opts["pillar"])
render = salt.loader.render(opts, salt.loader.minion_mods(opts))["jinja"]


def answer(template):
    path = os.path.join(here, "tree/app/init.sls")
    text = io.StringIO(template, newline="")
    # In Salt, what one template changes in these would show in the next.
    fresh = copy.deepcopy(host)
    return render(text, "base", "app", context=fresh, tmplpath=path).read()
