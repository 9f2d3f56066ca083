"""Child processes that do not outlive the run."""

import os
import threading
import time
from contextlib import suppress


def exit_with(parent: int) -> None:
    """End this process when its parent has ended, even by SIGKILL."""

    def watch() -> None:
        import psutil  # On Windows a process keeps its dead parent's ID, so getppid cannot tell.

        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
