"""Runs the benchmarks that docs/results.md names, and writes their tables into it.

A comment such as <!-- bench/speed.py --seed 5 --> stands above each table. Where a command prints
several tables, its comments take them in order. COMMANDS chooses some, as in 'speed.py --seed 5'.
"""

import re
import shlex
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import TextIO

import click

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs/results.md"
TABLE = r"(?:^\|.*\n)+"
SLOT = re.compile(rf"^<!-- bench/(?P<command>.+) -->\n(?:{TABLE})?", re.MULTILINE)
LEFT_OUT = "Left out: "


def run(command: str) -> str:
    """What the command prints, which is also shown and kept in build/bench/output."""
    name, *arguments = shlex.split(command)
    script = ROOT / "bench" / name
    if "support.live" in script.read_text(encoding="utf-8") and not find_spec("rclpy"):
        return f"{LEFT_OUT}needs ROS 2.\n"
    kept = ROOT / "build/bench/output" / (re.sub(r"[^\w.-]+", "_", command) + ".txt")
    kept.parent.mkdir(parents=True, exist_ok=True)
    with (
        kept.open("w", encoding="utf-8", buffering=1) as file,
        subprocess.Popen(
            [sys.executable, "-u", script, *arguments],
            cwd=ROOT,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        ) as process,
    ):
        for line in process.stdout:
            click.echo(line, nl=False)
            file.write(line)
    if process.returncode:
        raise ValueError(f"it ended with status {process.returncode}")
    return kept.read_text(encoding="utf-8")


def write_tables(command: str, output: str) -> str:
    """Returns what became of the command. Blank lines part tables; other lines are passed over."""
    if left_out := re.search(f"^{LEFT_OUT}.*", output, re.MULTILINE):
        return left_out[0]
    text = PAGE.read_text(encoding="utf-8")
    rows = "".join(re.findall(r"^(?:\|.*)?\n", output + "\n", re.MULTILINE))
    tables = re.findall(TABLE, rows, re.MULTILINE)
    slots = [slot for slot in SLOT.finditer(text) if slot["command"] == command]
    if len(tables) != len(slots):
        raise ValueError(f"it printed {len(tables)} tables, and the page has {len(slots)}")
    for slot, table in reversed(list(zip(slots, tables, strict=True))):
        text = f"{text[: slot.start()]}<!-- bench/{command} -->\n{table}{text[slot.end() :]}"
    PAGE.write_text(text, encoding="utf-8")
    return f"Written. Misses: {''.join(tables).count('**') // 2}."


@click.command(help=__doc__)
@click.argument("commands", nargs=-1)
@click.option("--saved", type=click.File(encoding="utf-8"), help="One command's saved output.")
def main(commands: tuple[str, ...], saved: TextIO | None) -> None:
    known = dict.fromkeys(SLOT.findall(PAGE.read_text(encoding="utf-8")))
    if set(commands) - set(known) or (saved and len(commands) != 1):
        choices = "\n".join(map(shlex.quote, known))
        raise click.UsageError(f"Choose {'one' if saved else 'any'} of:\n{choices}")
    outcomes, failed = {}, False
    for command in commands or known:
        click.echo(f"\n== {command}")
        try:
            output = saved.read() if saved else run(command)
            outcomes[command] = write_tables(command, output)
        except (OSError, ValueError) as error:
            outcomes[command], failed = f"Failed, and its tables are unchanged: {error}.", True
    click.echo("".join(f"\n{command}: {outcome}" for command, outcome in outcomes.items()))
    sys.exit(failed)


if __name__ == "__main__":
    main()
