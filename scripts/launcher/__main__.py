"""Runs `launcher.commands.NAME`, and turns failures and signals into exit codes."""

import importlib
import sys

from launcher.errors import LauncherError
from launcher.shell import say
from launcher.signals import interrupt_on_stop_signals


def main(name: str, arguments: list[str]) -> int:
    interrupt_on_stop_signals()
    try:
        return int(importlib.import_module(f"launcher.commands.{name}").main(arguments))
    except (LauncherError, OSError) as error:
        say(f"error: {error}")
        return 1
    except KeyboardInterrupt:
        say("interrupted")
        return 130


sys.exit(main(sys.argv[1], sys.argv[2:]))
