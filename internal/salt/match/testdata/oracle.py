"""Lists the minions of fleet.yaml that Salt's own matchers give for a target."""

import os

import salt.config
import salt.loader
import salt.utils.minions
import salt.utils.yaml

with open(os.path.join(os.path.dirname(__file__), "fleet.yaml")) as source:
    fleet = salt.utils.yaml.safe_load(source)
groups = fleet["nodegroups"]
# Loaders share their modules, so each call is told which minion it is for.
matchers = salt.loader.matchers(dict(salt.config.DEFAULT_MINION_OPTS))
minions = [
    dict(salt.config.DEFAULT_MINION_OPTS, id=name, nodegroups=groups, **data)
    for name, data in fleet["minions"].items()
]


def answer(line):
    kind, target = line.split(" ", 1)
    if kind == "nodegroup":
        # As a master does before it publishes.
        kind, target = "compound", salt.utils.minions.nodegroup_comp(target, groups)
    match = matchers[kind + "_match.match"]
    return " ".join(opts["id"] for opts in minions if match(target, opts=opts))
