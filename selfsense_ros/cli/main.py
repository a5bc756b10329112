"""The entry point: the table of commands, and the one place where errors become exit codes."""

import importlib
import signal
import sys
from typing import NoReturn

import click

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.nodes.environment import limit_threads

COMMANDS = {
    "demo": "Run the live graph on a built-in robot and write a report.",
    "simulate": "Record a built-in scene, ground truth included.",
    "learn": "Learn a model from recordings.",
    "review": "Show a model's mask in a browser, and save corrections.",
    "analyze": "Tell the robot's own motion from others' in a recording.",
    "export": "Write masks and robot-free frames for a recording or a data set.",
    "recognize": "Run the mirror test on a recording.",
    "reproduce": "Rerun a published experiment beside the paper's figures.",
    "info": "Describe a bag or a model.",
    "check": "Check a live robot's topics before a first run. Moves nothing.",
}
INTERRUPTED = 130


class LazyCommands(click.Group):
    """Imports a command's module only when it runs, so that `--help` is instant."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return importlib.import_module(f"selfsense_ros.cli.{cmd_name}").command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


@click.group(cls=LazyCommands, context_settings={"help_option_names": ["-h", "--help"]})
def selfsense() -> None:
    """A robot learns what its own movements look like, through one colour camera."""


def main() -> NoReturn:
    limit_threads()
    # Unwinding on SIGTERM, as on Ctrl-C, removes unfinished outputs.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.exit(run(sys.argv[1:]))


def run(arguments: list[str]) -> int:
    """Run one command line and return its exit code."""
    try:
        return selfsense.main(arguments or ["--help"], "selfsense", standalone_mode=False) or 0
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "selfsense"
        return _fail(f"{error.format_message()} See `{command} --help`.", error.exit_code)
    except (SelfsenseError, click.ClickException) as error:
        return _fail(str(error))
    except OSError as error:
        return _fail(
            f"{error.filename}: {error.strerror}."
            if error.filename
            else f"{error.strerror or error}."
        )
    except MemoryError:
        return _fail("Out of memory; close other programs, or use smaller images.")
    except (click.Abort, KeyboardInterrupt):
        return _fail("Interrupted.", INTERRUPTED)


def printable(text: str) -> str:
    """One line, in which a name from a bag can't steer the terminal."""
    line = " ".join(part.strip() for part in text.splitlines())
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in line)


def _fail(message: str, code: int = 1) -> int:
    click.echo(f"selfsense: {printable(message)}", err=True)
    return code
