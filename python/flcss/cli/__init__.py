# SPDX-License-Identifier: GPL-3.0-or-later
"""The `flcss` command. Each subcommand is the `command` of the module of its name."""

import signal
import sys
from importlib import import_module
from typing import NoReturn

import click

from .. import __version__
from ..errors import InputError

# In the order of use. The summaries stand here so that --help imports no command.
COMMANDS: dict[str, str] = {
    "demo": "Federate, sense and fuse on a simulated scene.",
    "calibrate": "Learn a receiver's noise.",
    "sense": "Decide whether a channel is in use, window by window.",
    "survey": "Give one verdict for each of many channels.",
    "record": "Record a radio, or convert a recording, to SigMF.",
    "simulate": "Write labelled recordings of simulated nodes.",
    "evaluate": "Measure detectors side by side, in simulation or on a recording.",
    "info": "Describe a recording, model or calibration, or check the installation.",
    "fuse": "Weigh several nodes' scores by trust, and decide.",
    "keys": "Make the keys for reports between hosts.",
    "train": "Train a detector on labelled recordings or a simulated scene.",
    "federate": "Train one detector at several sites.",
    "reproduce": "Run a paper's experiments.",
}

# The extra that brings each optional library.
EXTRAS = {
    "torch": "train",
    "onnx": "train",
    "sklearn": "train",
    "torchvision": "amfe",
    "xgboost": "xgboost",
    **dict.fromkeys(["cryptography", "flwr", "gymnasium", "httpx"], "federate"),
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f".{cmd_name}", __name__).command if cmd_name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


@click.group(cls=Commands, context_settings={"show_default": True, "max_content_width": 100})
@click.version_option(__version__, prog_name="flcss")
def flcss() -> None:
    """Tell whether a radio channel is in use."""


def main(arguments: list[str] | None = None) -> None:
    """Runs a command. A user's mistake gives one sentence and exit status 2."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that temporary files go
    try:
        status = flcss.main(arguments, prog_name="flcss", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        status = 0
    except click.ClickException as error:
        _fail(error.format_message())
    except click.Abort:
        _fail("Interrupted.", status=130)
    except InputError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}." if error.filename else f"{error}.")
    except ModuleNotFoundError as error:
        if error.name not in EXTRAS:
            raise
        _fail(f"This needs {error.name}; run `pip install '.[{EXTRAS[error.name]}]'` in gr-flcss.")
    if status:
        sys.exit(status)


def _fail(message: str, status: int = 2) -> NoReturn:
    click.echo(f"flcss: {message}", err=True)
    sys.exit(status)
