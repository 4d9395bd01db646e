"""The peak heap of a running process."""

import contextlib
import re
import threading
from pathlib import Path


class HeapWatch:
    """Samples anonymous resident memory, which leaves out mapped files such as LMDB's.

    Linux keeps no high-water mark for it, so a spike shorter than the interval can be missed.
    """

    def __init__(self, pid: int, interval: float = 0.002) -> None:
        self._peak = 0
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._watch, args=(pid, interval), daemon=True)
        self._thread.start()

    def _watch(self, pid: int, interval: float) -> None:
        status = Path(f"/proc/{pid}/status")
        with contextlib.suppress(OSError):
            while found := re.search(rb"RssAnon:\s*(\d+) kB", status.read_bytes()):
                self._peak = max(self._peak, int(found[1]) * 1024)
                if self._done.wait(interval):
                    break

    def stop(self) -> int:
        """The peak in bytes."""
        self._done.set()
        self._thread.join()
        return self._peak
