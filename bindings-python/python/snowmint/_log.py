"""The Python end of the core's log lines.

Importing `logging` reads the clock and sets exit and fork hooks, so that is left to the program.
"""

import sys

WARNING = 30


def logs_debug() -> bool:
    if "logging" not in sys.modules:
        return False
    import logging

    return logging.getLogger("snowmint").isEnabledFor(logging.DEBUG)


def log(level: int, message: str) -> None:
    if "logging" in sys.modules:
        import logging

        logging.getLogger("snowmint").log(level, "%s", message)
    elif level >= WARNING and sys.stderr:
        # As `logging` does until it is given a handler.
        sys.stderr.write(f"{message}\n")
