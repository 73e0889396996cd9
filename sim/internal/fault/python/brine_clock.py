"""Gives a daemon a wall clock that brine can freeze or step. Runs on Python 2.7 and 3, as sitecustomize.

The file named by BRINE_CLOCK holds two doubles: the time at which the clock stands, or 0 if it
runs, and the seconds to add. The byte after them is set here, to show that the clock is in use.
"""

import datetime
import mmap
import os
import runpy
import struct
import sys
import time

_true_time = time.time
_TrueDatetime = datetime.datetime

with open(os.environ["BRINE_CLOCK"], "r+b") as _file:
    _setting = mmap.mmap(_file.fileno(), 0)
_setting[16:17] = b"\x01"


def _now():
    # type: () -> float
    frozen, offset = struct.unpack("<dd", _setting[:16])
    return float((frozen or _true_time()) + offset)


class _LikeTrueDatetime(type):
    """Keeps isinstance true of the values that C code makes."""

    def __instancecheck__(cls, instance):
        # type: (object) -> bool
        return isinstance(instance, _TrueDatetime) if cls is datetime.datetime else type.__instancecheck__(cls, instance)


def _new(cls, *args, **kwargs):
    # type: (type, *Any, **Any) -> object
    # Serialisers go by the exact type, so the stand-in has no instances of its own.
    return _TrueDatetime.__new__(_TrueDatetime if cls is datetime.datetime else cls, *args, **kwargs)


time.time = _now
vars(datetime)["datetime"] = _LikeTrueDatetime(
    "datetime",
    (_TrueDatetime,),
    {
        "__module__": "datetime",
        "__new__": _new,
        "now": classmethod(lambda cls, tz=None: cls.fromtimestamp(_now(), tz)),
        "utcnow": classmethod(lambda cls: cls.utcfromtimestamp(_now())),
    },
)

# This file hides the installation's own sitecustomize, which it may need.
for _folder in sys.path:
    _hidden = os.path.join(_folder, "sitecustomize.py")
    if os.path.isfile(_hidden) and not os.path.samefile(_folder, os.path.dirname(__file__)):
        _kept = runpy.run_path(_hidden)
        break
