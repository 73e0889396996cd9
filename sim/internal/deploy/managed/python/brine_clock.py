"""Gives a daemon a wall clock that brine can freeze or step. Runs on Python 2.7 and 3, as sitecustomize.

The file named by BRINE_CLOCK holds two doubles: the time at which the clock stands, or 0 if it
runs, and the seconds to add. The byte after them is set here, to show that the clock is in use.
"""

import datetime
import gc
import mmap
import os
import struct
import sys
import time

_true_time = time.time

with open(os.environ["BRINE_CLOCK"], "r+b") as _file:
    _setting = mmap.mmap(_file.fileno(), 0)
_setting[16:17] = b"\x01"


def _now():
    # type: () -> float
    frozen, offset = struct.unpack("<dd", _setting[:16])
    return float((frozen or _true_time()) + offset)


def _datetime_now(cls, tz=None):
    # type: (type[datetime.datetime], datetime.tzinfo | None) -> datetime.datetime
    return cls.fromtimestamp(_now(), tz)


def _datetime_utcnow(cls):
    # type: (type[datetime.datetime]) -> datetime.datetime
    return cls.utcfromtimestamp(_now())


time.time = _now
# The class is changed behind its read-only view, since serialisers would not take a subclass for it.
_methods = gc.get_referents(vars(datetime.datetime))[0]
_methods.update(now=classmethod(_datetime_now), utcnow=classmethod(_datetime_utcnow))

# This file hides the installation's own sitecustomize, which it may need.
for _folder in sys.path:
    _hidden = os.path.join(_folder, "sitecustomize.py")
    if os.path.isfile(_hidden) and not os.path.samefile(_folder, os.path.dirname(__file__)):
        with open(_hidden) as _source:
            exec(compile(_source.read(), _hidden, "exec"), {"__name__": __name__, "__file__": _hidden})
        break
