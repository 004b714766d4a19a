# SPDX-License-Identifier: GPL-3.0-or-later
"""flcss federate"""

import re
import signal
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from ..errors import InputError
from ..files import refuse_existing
from . import options, training_options
from .terminal import print_table, progress

if TYPE_CHECKING:
    from ..federated.coordinator import Coordinator
    from ..federated.settings import Settings
    from ..models.training import Examples

POSITIVE = click.IntRange(min=1)
FOLDER = click.Path(file_okay=False, path_type=Path)
SIMULATED_WINDOWS = 400  # of each scene

keys_option = click.option(
    "--keys", type=FOLDER, required=True, help="This host's folder from `flcss federate keys`."
)


def federation_options(function: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(
        [
            click.option(
                "--output", type=FOLDER, default="federation", help="Folder of the models."
            ),
            training_options.architecture,
            training_options.start,
            click.option(
                "--channels", type=click.IntRange(2, 64), default=16, help="Antennas of the CNN."
            ),
            options.window,
            click.option("--rounds", type=POSITIVE, default=10, help="Rounds in all."),
            click.option(
                "--full-rounds",
                type=POSITIVE,
                default=3,
                help="Rounds after which the CNN trains and sends only its convolutions.",
            ),
            click.option("--epochs", type=POSITIVE, default=2, help="Of a node, in each round."),
            click.option(
                "--proximal",
                type=click.FloatRange(0, 1000),
                default=0.001,
                help="FedProx's μ; 0 is plain fine-tuning.",
            ),
            click.option(
                "--weighting",
                type=click.Choice(["auc", "paper", "equal"]),
                default="auc",
                help="A node's weight: max(AUC - 0.5, 0), the paper's |AUC - 0.5|, or 1.",
            ),
            click.option(
                "--validate",
                type=Path,
                multiple=True,
                metavar="RECORDING",
                help="Labelled data that measures each node's AUC.  [default: simulated scenes]",
            ),
            options.seed,
            click.option("--resume", is_flag=True, help="Go on from the last round in --output."),
            options.overwrite,
        ]
    ):
        function = option(function)
    return function


@click.group(invoke_without_command=True, subcommand_metavar="[server|node|keys ...]")
@click.option(
    "--site",
    multiple=True,
    metavar="NAME=RECORDING",
    help="A site's labelled recording; repeat it.  [default: three simulated sites]",
)
@federation_options
@click.pass_context
def command(context: click.Context, site: tuple[str, ...], **given: Any) -> None:
    """Train one detector at several sites. With no subcommand, all of them run in this process."""
    if form := context.invoked_subcommand:
        if ParameterSource.COMMANDLINE in map(context.get_parameter_source, context.params):
            raise InputError(f"Options go after `{form}`, not before it.")
        return
    paths = defaultdict(list)
    for each in site:
        if not (found := re.fullmatch(r"(\w[\w-]*)=(.+)", each)):
            raise InputError(f"--site takes NAME=RECORDING, such as roof=a.sigmf-meta, not {each}.")
        paths[found[1]].append(Path(found[2]))

    from ..federated import checkpoints
    from ..federated.in_process import federate
    from ..federated.local import personalise

    coordinator, output = _coordinator(**given), given["output"]
    settings = coordinator.settings
    sites = {name: _recorded(settings, recordings) for name, recordings in paths.items()} or {
        f"node{index}": [part] for index, part in enumerate(_simulated(settings, purpose=1), 1)
    }
    for name in sites:
        refuse_existing(output / f"personal-{name}.onnx", given["overwrite"] or given["resume"])
    with progress("Federating", settings.rounds - len(coordinator.history)) as advance:

        def after_round() -> None:
            checkpoints.publish(coordinator, output)
            advance(1)

        federate(coordinator, sites, after_round)
    for name, examples in sites.items():
        weights = personalise(settings, coordinator.weights, examples, name)
        settings.export(weights, output / f"personal-{name}.onnx")
    _report(coordinator, output)


@command.command()
@keys_option
@click.option("--listen", default="127.0.0.1:9092", metavar="HOST:PORT", help="For the nodes.")
@click.option(
    "--timeout",
    type=click.FloatRange(1, 86400),
    default=600,
    help="Seconds to wait for the nodes to connect, and for each update.",
)
@click.option("--asynchronous", is_flag=True, help="Merge each update as it comes (TTAFL's rule).")
@federation_options
def server(keys: Path, listen: str, timeout: float, **given: Any) -> None:
    """Coordinate nodes on other hosts."""
    address = _address(listen)

    from ..federated.flower.server import serve

    coordinator, output = _coordinator(**given), given["output"]
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with progress("Federating", coordinator.settings.rounds - len(coordinator.history)) as advance:
        coordinator = serve(coordinator, address, keys, output, timeout, advance)
    _report(coordinator, output)


@command.command()
@click.argument("recordings", nargs=-1, required=True, type=Path)
@keys_option
@click.option("--server", default="127.0.0.1:9092", metavar="HOST:PORT", help="Its address.")
@click.option("--output", type=FOLDER, help="Folder of the models.  [default: federation-KEYS]")
@training_options.architecture
@options.window
@options.overwrite
def node(
    recordings: tuple[Path, ...],
    keys: Path,
    server: str,
    output: Path | None,
    architecture: str,
    window: int,
    overwrite: bool,
) -> None:
    """Train on this host's labelled SigMF RECORDINGS, for a server."""
    _address(server)
    output = output or Path(f"federation-{keys.resolve().name}")

    from ..federated.checkpoints import GLOBAL_MODEL
    from ..federated.flower.app import PERSONAL_MODEL
    from ..federated.flower.node import join
    from ..federated.settings import Settings
    from ..models.architectures import ARCHITECTURES

    examples, channels = training_options.read_examples(
        ARCHITECTURES[architecture], recordings, window
    )
    output.mkdir(parents=True, exist_ok=True)
    for name in (GLOBAL_MODEL, PERSONAL_MODEL):
        refuse_existing(output / name, overwrite)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with progress(f"Training for {server}", None) as advance:
        join(examples, Settings(architecture, channels, window), server, keys, output, advance)
    click.echo(f"{GLOBAL_MODEL} and {PERSONAL_MODEL} are in {output}.")


@command.command()
@click.argument("nodes", nargs=-1, required=True)
@click.option("--output", type=FOLDER, default="federation-keys", help="Folder of the keys.")
@click.option(
    "--host", multiple=True, help="A name or address by which nodes reach the server; repeat it."
)
def keys(nodes: tuple[str, ...], output: Path, host: tuple[str, ...]) -> None:
    """Make keys for the server and for the named NODES, or add nodes."""
    from ..federated.flower.keys import make_keys

    make_keys(output, host, nodes)
    click.echo(f"Keep {output / 'server'}, and move each node's folder in {output} to its host.")


def _address(text: str) -> tuple[str, int]:
    found = re.fullmatch(r"(?:\[([0-9a-fA-F:]+)\]|(\w[\w.-]*)):(\d{1,5})", text)
    if not found or not 0 < int(found[3]) < 65536:
        raise InputError(f"{text} is not an address; give HOST:PORT, such as 127.0.0.1:9092.")
    return found[1] or found[2], int(found[3])


def _coordinator(
    output: Path,
    start: str | None,
    validate: tuple[Path, ...],
    resume: bool,
    overwrite: bool,
    **fields: Any,
) -> "Coordinator":
    from ..federated import checkpoints
    from ..federated.coordinator import Coordinator
    from ..federated.settings import Settings
    from ..models.architectures import ARCHITECTURES
    from ..models.weights import get_weights

    if resume and overwrite:
        raise InputError("--resume goes on and --overwrite starts again; give one of them.")
    settings = Settings(**fields)
    validation = _recorded(settings, validate) if validate else _simulated(settings, purpose=0)
    if resume:
        coordinator = checkpoints.resume(output, settings, validation)
        click.echo(f"Resuming after round {len(coordinator.history)}.")
        return coordinator
    if (output / checkpoints.CHECKPOINT).exists() and not overwrite:
        raise InputError(f"{output} holds a federation already; pass --resume or --overwrite.")
    chosen = ARCHITECTURES[settings.architecture]
    network = training_options.starting_network(chosen, settings.channels, settings.seed, start)
    output.mkdir(parents=True, exist_ok=True)
    for name in (checkpoints.GLOBAL_MODEL, checkpoints.TRUST):
        refuse_existing(output / name, overwrite)
    return Coordinator(settings, validation, get_weights(network))


def _recorded(settings: "Settings", paths: Sequence[Path]) -> list["Examples"]:
    from ..models.architectures import ARCHITECTURES

    chosen = ARCHITECTURES[settings.architecture]
    return training_options.read_examples(chosen, paths, settings.window, settings.channels)[0]


def _simulated(settings: "Settings", purpose: int) -> list["Examples"]:
    """Three receivers' examples; each `purpose` gets other ones."""
    from ..models.architectures import ARCHITECTURES
    from ..models.examples import faint, simulated
    from ..simulation import Scene, Transmitter

    chosen = ARCHITECTURES[settings.architecture]
    antennas = [settings.channels] * 3 if chosen.fixed_geometry else [2, 4, 5]
    return [
        simulated(
            chosen,
            faint(Scene(channels, settings.window, (Transmitter(0),))),
            SIMULATED_WINDOWS if purpose else SIMULATED_WINDOWS // 4,
            seed=6 * settings.seed + 3 * purpose + index,
        )
        for index, channels in enumerate(antennas)
    ]


def _report(coordinator: "Coordinator", output: Path) -> None:
    from ..models.training import auc

    area = auc(coordinator.settings.network(coordinator.weights), coordinator.validation)
    print_table(
        f"After {len(coordinator.history)} rounds, the global model's AUC is {area:.3f}",
        ["node", "rounds", "last update", "AUC", "weight", "kB"],
        [
            [
                name,
                sum(name in each for each in coordinator.history),
                verdict.outcome,
                "" if verdict.auc is None else f"{verdict.auc:.3f}",
                f"{verdict.weight:.3f}",
                f"{verdict.size / 1000:.1f}",
            ]
            for name, verdict in coordinator.latest_verdicts().items()
        ],
    )
    click.echo(f"The models, the checkpoint and the nodes' starting trust are in {output}.")
