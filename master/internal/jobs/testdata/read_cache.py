"""Reads a job cache with Salt's own returner, and then has Salt expire it."""

import json
import os

from salt.returners import local_cache


def answer(cachedir):
    local_cache.__opts__ = {"cachedir": cachedir, "hash_type": "sha256", "keep_jobs_seconds": 1}
    returns = local_cache.get_jid("1")
    for folder, _, files in os.walk(cachedir):
        if "jid" in files:
            local_cache._remove_job_dir(folder)
    return json.dumps(returns)
