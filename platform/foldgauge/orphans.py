"""Child processes that do not outlive the run."""

import os
import threading
import time


def exit_with(parent: int) -> None:
    """End this process when its parent has ended, even by SIGKILL."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
