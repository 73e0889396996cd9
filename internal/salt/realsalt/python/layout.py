"""Print where this Python has its code, and the version of each package. Runs on Python 2.7 and 3."""

import json
import os
import re
import sys


def interpreters():
    # type: () -> list[str]
    """Return each path on the way from the running interpreter to its file."""
    paths = [sys.executable]
    while os.path.islink(paths[-1]) and len(paths) < 20:
        paths.append(os.path.join(os.path.dirname(paths[-1]), os.readlink(paths[-1])))
    return paths


prefixes = [getattr(sys, name, "") for name in ("prefix", "base_prefix", "real_prefix")]
folders = [path for path in prefixes + sys.path + list(map(os.path.dirname, interpreters())) if os.path.isdir(path)]
names = [name for path in sys.path if os.path.isdir(path) for name in os.listdir(path)]
records = [re.match(r"(.+)-(.+)\.dist-info$", name) for name in names]
json.dump(
    {
        "folders": sorted(set(list(map(os.path.abspath, folders)) + list(map(os.path.realpath, folders)))),
        "pins": sorted("==".join(record.groups()) for record in records if record),
    },
    sys.stdout,
)
