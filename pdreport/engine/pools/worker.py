"""A process that computes tasks for a model that threads cannot share. It ends when its input closes."""

import os
import pickle
import queue
import sys
import threading
from typing import Any, BinaryIO


def _listen(source: BinaryIO, messages: "queue.SimpleQueue[bytes]") -> None:
    """Read in a thread of its own, so that the parent's death is noticed in the middle of a task."""
    try:
        while True:
            messages.put(pickle.load(source))
    finally:
        os._exit(0)


def serve() -> None:
    source, sink = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # Whatever the model reads or prints must not touch the messages.
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(nothing, 1)
    messages: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(source, messages), daemon=True).start()

    def reply(answer: Any) -> None:
        pickle.dump(answer, sink)
        sink.flush()

    sys.path[:] = pickle.loads(messages.get())
    from pdreport.engine.failures import attempt
    from pdreport.engine.pools.limits import process_limit, thread_limit
    from pdreport.engine.pools.parcel import unpack

    calculation = unpack(messages.get())
    with process_limit(1), thread_limit(1):
        reply(None)
        while True:
            reply(attempt(calculation, pickle.loads(messages.get())))


if __name__ == "__main__":
    try:
        serve()
    finally:
        os._exit(1)
