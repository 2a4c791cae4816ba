"""The `unmix` command. It replaces this process with the packaged C++ executable."""

import os
import signal
import sys


def main() -> None:
    """Runs the program with this process's arguments. Does not return."""
    # Python ignores these signals, and `execv` would preserve that disposition.
    for signal_number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(signal_number, signal.SIG_DFL)
    os.execv(os.path.join(os.path.dirname(__file__), "bin", "unmix"), ["unmix", *sys.argv[1:]])


if __name__ == "__main__":
    main()
