"""What a planted mistake may use. In a scratch copy of Salt it is imported as `plant`."""

import collections
import functools
import inspect
import os
import zlib
from typing import Any, Callable, TypeVar

T = TypeVar("T")
Function = Callable[..., Any]

_MARKS = os.path.join(os.path.dirname(__file__), "brine_planted.marks")
_LEAK_BYTES = 4096
_calls: "collections.Counter[str]" = collections.Counter()
_leaked: list[bytes] = []

# For a mistake to keep things in between calls. Each process has its own.
memory: dict[Any, Any] = {}


def mark() -> None:
    """Record that the mistake has just changed something. The file grows by a byte, whatever kills the process."""
    marks = os.open(_MARKS, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o644)
    try:
        os.write(marks, b".")
    finally:
        os.close(marks)


def instead(right: T, wrong: T) -> T:
    """Return wrong, with a mark if it differs from right."""
    if wrong != right:
        mark()
    return wrong


def stale(key: object, fresh: T) -> T:
    """Return the first value that this process had for key."""
    first: T = memory.setdefault(key, fresh)
    return instead(fresh, first)


def every(count: int) -> bool:
    """Be true once in count calls of this process."""
    _calls["every"] += 1
    return _calls["every"] % count == 0


def one_in(count: int, *key: object) -> bool:
    """Be true for one key in count, in any process. A job's process is too short-lived to count its calls."""
    return zlib.crc32(repr(key).encode()) % count == 0


def leak_memory(times: int = 1) -> None:
    """Keep a few KiB for good."""
    if times:
        _leaked.append(os.urandom(_LEAK_BYTES * times))
        mark()


def leak_descriptor() -> None:
    """Leave a file open once in 50 calls."""
    if every(50):
        os.open(os.devnull, os.O_RDONLY)
        mark()


def creep(steps: int) -> None:
    """Work as a search through all earlier calls would, with that many additions for each, and keep no memory."""
    _calls["creep"] += 1
    sum(range(steps * _calls["creep"]))
    mark()


def around(owner: Any, name: str) -> Callable[[Function], None]:
    """Put the decorated function in the place of a class's method, or of a function in a module's globals().

    It gets the sound function and then the call's arguments, and is a coroutine function if the sound one is.
    """
    found = owner[name] if isinstance(owner, dict) else inspect.getattr_static(owner, name)
    sound = found.__func__ if isinstance(found, (classmethod, staticmethod)) else found

    def replace(mistake: Function) -> None:
        if inspect.iscoroutinefunction(mistake) != inspect.iscoroutinefunction(sound):
            raise TypeError(f"{name} and its mistake must both be coroutine functions, or neither")

        def call(*args: Any, **kwargs: Any) -> Any:
            return mistake(sound, *args, **kwargs)

        async def call_and_wait(*args: Any, **kwargs: Any) -> Any:
            return await mistake(sound, *args, **kwargs)

        # Salt goes by a function's module and signature. Through __wrapped__ it would take self for an argument.
        planted: Any = functools.wraps(sound)(call_and_wait if inspect.iscoroutinefunction(sound) else call)
        planted.__signature__ = inspect.signature(planted.__dict__.pop("__wrapped__"))
        if sound is not found:
            planted = type(found)(planted)
        if isinstance(owner, dict):
            owner[name] = planted
        else:
            setattr(owner, name, planted)

    return replace
