# SPDX-License-Identifier: GPL-3.0-or-later
"""What `flcss calibrate` and `flcss train` do for a wide band."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from ..errors import InputError
from ..receiver import Receiver

if TYPE_CHECKING:
    from torch.nn import Module

    from ..detection import Calibration

ARCHITECTURES = "wideband", "wideband-cnn"
SUBBANDS = click.IntRange(2, 256)
RAISED_DB = 3  # over the median sub-band
MOST_VALUES = 1 << 26  # of the CNN's examples


def check_source(receiver: Receiver) -> None:
    if receiver.channels != 1:
        raise InputError(
            f"--subbands takes one channel, not {receiver.channels}; pick one, as in --channels 0,"
        )
    if not receiver.rate:
        raise InputError("Sub-bands need the sample rate; pass --rate.")


def check_calibration(calibration: "Calibration", model: str | None, vouched: bool) -> None:
    """Refuses a model that does not fit, and what looks like a steady signal, as a wide band is
    seldom empty all over. Only the user can tell that from a spur."""
    import numpy as np

    from ..blocks.subband_detector import subband_detector

    levels = 10 * np.log10(np.median(calibration.noise.band_powers[:, :, 0], axis=0))
    raised = levels - np.median(levels)
    if raised.max() > RAISED_DB and not vouched:
        offset = ((raised.argmax() + 0.5) / len(raised) - 0.5) * (calibration.receiver.rate or 0)
        raise InputError(
            f"The sub-band {offset / 1e6:+.4g} MHz from the centre is {raised.max():.0f} dB above "
            "the others, and a steady signal there would read idle; if that is the receiver's own "
            "noise, say so with --reference terminated or --reference empty-channel."
        )
    subband_detector(1, len(levels), model, calibration)


def cnn_options(command: Any) -> Any:
    for name, sizes, default in (("subbands", (4, 64), 30), ("nodes", (1, 64), 16)):
        text = f"Of wideband-cnn.  [default: {default}]"
        click.option(f"--{name}", type=click.IntRange(*sizes), help=text)(command)
    return command


def train(architecture: str, output: Path, seed: int, overwrite: bool) -> None:
    """Trains on simulated scenes, with defaults of its own for the options that were not given."""
    context = click.get_current_context()
    given = {
        name: value
        for name, value in context.params.items()
        if context.get_parameter_source(name) is ParameterSource.COMMANDLINE and value != ()
    }
    cnn = architecture == "wideband-cnn"
    known = {"output", "architecture", "seed", "overwrite", "epochs", "examples"}
    known |= {"nodes", "subbands", "window"} if cnn else set()
    for parameter in context.command.params:
        if parameter.name in given.keys() - known:
            raise InputError(
                f"--architecture {architecture} trains on simulated scenes of its own; "
                f"leave out {parameter.opts[0]}."
            )

    from ..detection.model import SUBBAND_ROWS, ModelInfo
    from ..models import wideband_training as training
    from ..models.onnx_files import export
    from ..simulation.wideband import WideScene
    from .terminal import print_table, progress

    nodes, subbands = given.get("nodes", 16), given.get("subbands", 30)
    samples = given.get("window", 20 * subbands) // subbands
    count, epochs = training.CNN_EFFORT if cnn else training.NETWORK_EFFORT
    count, epochs = given.get("examples", count), given.get("epochs", epochs)
    if cnn and (samples < 8 or count * nodes * subbands > MOST_VALUES):
        raise InputError(
            f"The CNN takes a --window of 8 samples a sub-band or more, and at most {MOST_VALUES} "
            "values in all its --examples."
        )
    scene = WideScene(nodes, subbands, samples)
    with progress("Training", epochs) as advance:
        if cnn:
            examples = training.paper_examples(scene, count, seed)
            network: Module = training.train_cnn(examples, epochs, seed, advance)
        else:
            network = training.train_network(
                training.varied_examples(count, seed), epochs, seed, advance
            )
    export(network, ModelInfo(SUBBAND_ROWS).to_metadata(), output, overwrite)
    print_table(
        f"{output}: {nodes} nodes, {subbands} sub-bands, new windows, for Pf 0.1",
        ["SNR (dB)", "Pd", "Pf in noise", "Pf beside a signal"],
        training.measure(output, scene, seed + 1),
    )
