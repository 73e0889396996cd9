"""Answer templates that ask about packages, for a system whose package manager this host lacks.

Runs on Python 2.7 and 3.
"""


def version(*names, **kwargs):
    # type: (str, object) -> str | dict[str, str]
    """Say that none of them is installed."""
    return "" if len(names) == 1 else dict.fromkeys(names, "")


def latest_version(*names, **kwargs):
    # type: (str, object) -> str | dict[str, str]
    """Say that none of them can be had."""
    return version(*names)


def list_pkgs(*args, **kwargs):
    # type: (object, object) -> dict[str, str]
    """List nothing."""
    return {}
