"""The script that a `Process` runs. It calls each function that it is sent, and ends when its input closes."""

import gc
import os
import pickle
import queue
import sys
import threading
import traceback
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
    # Whatever a function reads or prints must not touch the messages.
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(nothing, 1)
    messages: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(source, messages), daemon=True).start()

    answer: tuple[Any, Exception | None]
    gc.set_threshold(100_000)
    sys.path[:] = pickle.loads(messages.get())
    while True:
        try:
            answer = (pickle.loads(messages.get())(), None)
        except Exception as error:
            error.add_note(traceback.format_exc())
            answer = (None, error)
        pickle.dump(answer, sink)
        sink.flush()


if __name__ == "__main__":
    try:
        serve()
    finally:
        os._exit(1)
