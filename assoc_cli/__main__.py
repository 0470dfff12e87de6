"""The program's entry, kept bare so that Ctrl-C is quiet even while the rest is imported."""

import gc
import os
import sys


def main() -> None:
    # Start-up makes many lasting objects and no garbage, so the collector can wait.
    gc.set_threshold(200_000)
    try:
        from .cli.main import run
        from .report.terminal import prepare_streams

        prepare_streams()
        code = run()
    except KeyboardInterrupt:
        code = 130
    if code == 130:  # without waiting for the threads that are still at work
        os._exit(code)
    gc.freeze()  # nor need it sweep them at exit
    sys.exit(code)


if __name__ == "__main__":
    main()
