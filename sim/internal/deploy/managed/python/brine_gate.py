"""An external pillar that adds nothing, and takes as long as brine wants. Runs on Python 2.7 and 3."""

import socket


def ext_pillar(minion_id, pillar, path):
    # type: (str, object, str) -> dict[str, object]
    """Name the minion on the Unix socket at path, and wait until the other end closes."""
    gate = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM)
    try:
        gate.connect(path)
        line = minion_id + "\n"
        gate.sendall(line if isinstance(line, bytes) else line.encode("utf-8"))
        gate.recv(1)
    except socket.error:
        # With no gate there is no fault, and the render goes on.
        pass
    finally:
        gate.close()
    return {}
