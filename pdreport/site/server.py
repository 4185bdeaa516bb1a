"""Showing a report over HTTP, to this machine only."""

import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from pdreport.errors import InputError


class _Server(ThreadingHTTPServer):
    # On Windows that setting would let two servers share a port.
    allow_reuse_address = sys.platform != "win32"


def open_server(folder: Path, port: int) -> ThreadingHTTPServer:
    if not (folder / "index.html").is_file():
        raise InputError(f"{folder} has no index.html; expected a report's folder. `pdreport build` makes one.")
    try:
        return _Server(("127.0.0.1", port), partial(SimpleHTTPRequestHandler, directory=str(folder)))
    except OSError as error:
        raise InputError(f"Cannot listen on port {port}: {error.strerror}. Choose another with --port.") from error
