"""The program's entry, kept bare so that an interrupt is quiet even while the rest is imported."""

import gc
import os
import signal
import sys
import time

FAULT, INTERRUPTED = 3, 130

REPEAT_SECONDS = 1
"""Signals this close together count as one. `timeout`, for example, sends each of its own twice."""

_interrupts: list[float] = []


def main() -> None:
    """Run the command line, and exit with its code."""
    # Start-up makes about 250,000 lasting objects with numba, so the collector can wait.
    gc.set_threshold(500_000)
    # Figures go to files. matplotlib would refuse a notebook's backend that is not installed here.
    os.environ.pop("MPLBACKEND", None)
    # This is meant for debugging other code. Here it would only make a large job take hours.
    os.environ.pop("NUMBA_DISABLE_JIT", None)
    sys.unraisablehook = _repeat_lost_interrupt
    try:
        for number in (signal.SIGINT, signal.SIGTERM):
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, _interrupt)
        code = _run()
    except KeyboardInterrupt:
        code = INTERRUPTED
    if code == INTERRUPTED or _interrupts:
        os._exit(INTERRUPTED)  # without waiting for the threads that are still at work
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: os._exit(INTERRUPTED))  # Nothing is left to clean up.
    gc.freeze()  # The collector need not sweep at exit either.
    sys.exit(code)


def _run() -> int:
    """Return the exit code. Left to Python, a fault would exit with 1, like a missed gate."""
    try:
        from .cli.main import run
        from .report.terminal import prepare_streams

        prepare_streams()
        return run(sys.argv[1:])
    except Exception:
        if not _interrupts:  # An interrupted import can fail with an error of its own.
            _report_fault()
        return FAULT


def _report_fault() -> None:
    """Print the traceback. If stderr is closed or full, the exit code must still tell."""
    from contextlib import suppress
    from traceback import format_exc

    message = f"{format_exc()}Error: assoc failed unexpectedly. Please report the lines above.\n"
    with suppress(OSError):
        os.write(2, message.encode(errors="backslashreplace"))


def _interrupt(*_: object) -> None:
    """Stop the command as Ctrl-C does, so that it prints its finished rows and cleans up."""
    now = time.monotonic()
    if not _interrupts or now - _interrupts[-1] > REPEAT_SECONDS:
        _interrupts.append(now)
        raise KeyboardInterrupt


def _repeat_lost_interrupt(failure: "sys.UnraisableHookArgs") -> None:
    """Raise again a Ctrl-C that Python dropped inside a destructor or one of numba's callbacks."""
    if failure.exc_type is not KeyboardInterrupt:
        sys.__unraisablehook__(failure)
        return
    from threading import Timer

    _interrupts[-1] -= REPEAT_SECONDS
    Timer(0.01, signal.raise_signal, [signal.SIGTERM]).start()


if __name__ == "__main__":
    main()
