"""The `itemcast` command: one module a command, each importing its heavy work only when run."""

from itemcast.cli.app import main

__all__ = ["main"]
