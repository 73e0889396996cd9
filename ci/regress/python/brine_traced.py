"""Notes each line of some files when a process first executes it. A scratch copy of Salt imports this."""

import os
import sys
from types import CodeType
from typing import Any

_LINES = os.path.join(os.path.dirname(__file__), "brine_traced.lines")


def trace(*files: str) -> None:
    """Follow files, such as "salt/master.py", in this process and in those that it forks."""
    monitoring: Any = getattr(sys, "monitoring", None)
    if monitoring is None:
        raise RuntimeError("tracing needs a Salt that runs on Python 3.12 or later")

    def note(code: CodeType, line: int) -> Any:
        file = code.co_filename.rpartition("/site-packages/")[2]
        if file in files:
            # One unbuffered append for each line, since Salt's processes fork, close descriptors and get killed.
            lines = os.open(_LINES, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o644)
            os.write(lines, f"{file}:{line}\n".encode())
            os.close(lines)
        return monitoring.DISABLE

    monitoring.use_tool_id(monitoring.COVERAGE_ID, "brine")
    monitoring.register_callback(monitoring.COVERAGE_ID, monitoring.events.LINE, note)
    monitoring.set_events(monitoring.COVERAGE_ID, monitoring.events.LINE)
