"""Compiles a pillar with Salt's own code, from the master file in a folder."""

import os

import salt.config
import salt.pillar
import salt.utils.json


def answer(question):
    opts = salt.config.master_config(os.path.join(question["dir"], "master"))
    pillar = salt.pillar.Pillar(
        opts,
        question["grains"],
        question["grains"]["id"],
        question.get("saltenv"),
        pillar_override=question.get("override"),
        pillarenv=question.get("pillarenv"),
    )
    return salt.utils.json.dumps(pillar.compile_pillar())
