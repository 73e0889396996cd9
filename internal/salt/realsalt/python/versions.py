"""Prints, as JSON, the versions of the Salt that this interpreter imports. Runs on Python 2.7 and 3."""

import importlib
import json
import platform


def _has(module):
    # type: (str) -> bool
    try:
        importlib.import_module(module)
    except ImportError:
        return False
    return True


def _version(module):
    # type: (str) -> str
    return str(importlib.import_module(module).__version__)


print(
    json.dumps(
        {
            "salt": _version("salt.version"),
            "python": platform.python_version(),
            "pyzmq": _version("zmq") if _has("zmq") else "",
            "titles": _has("setproctitle"),
            "cherrypy": _has("cherrypy"),
        }
    )
)
