"""Prints, as JSON, the options that this interpreter's Salt has. Runs on Python 2.7 and 3.

The arguments are names to look for in its source too, since its modules read many that no table lists.
"""

import importlib
import json
import os
import re
import sys

config = importlib.import_module("salt.config")
tables = {"master": config.DEFAULT_MASTER_OPTS, "minion": config.DEFAULT_MINION_OPTS}
shared = set(config.VALID_OPTS).difference(*tables.values())
unlisted = set(sys.argv[1:]).difference(shared, *tables.values())
if unlisted:
    reading = re.compile(r"""(?:opts(?:__)?(?:\[|\.get\()|config\.(?:get|option)["']\]\()\s*["']([\w.]+)["']""")
    for folder, _, files in os.walk(importlib.import_module("salt").__path__[0]):
        for name in files:
            if name.endswith(".py"):
                with open(os.path.join(folder, name), "rb") as source:
                    shared.update(unlisted.intersection(reading.findall(source.read().decode("utf-8", "replace"))))

numbers = [name for table in tables.values() for name, default in table.items() if type(default) in (int, float)]
known = {role: sorted(shared.union(table)) for role, table in tables.items()}
print(json.dumps(dict(known, numbers=numbers)))
