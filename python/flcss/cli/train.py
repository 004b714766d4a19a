# SPDX-License-Identifier: GPL-3.0-or-later
"""flcss train"""

from pathlib import Path

import click
from click.core import ParameterSource

from ..errors import InputError
from ..files import atomic_path, refuse_existing
from ..simulation import Scene
from . import options, training_options, wideband
from .scene_options import SCENE_OPTIONS, Numbers, scene_options
from .terminal import print_table, progress


@click.command()
@click.argument("recordings", nargs=-1, type=Path)
@click.option("--output", type=Path, required=True, metavar="FILE", help="The ONNX model.")
@training_options.architecture_among("xgboost", "amfe", "amfe-resnet50", *wideband.ARCHITECTURES)
@training_options.start
@click.option("--epochs", type=click.IntRange(min=1), default=5, help="Passes over the examples.")
@click.option("--int8", is_flag=True, help="Export the cnn in 8-bit integers, for twice the speed.")
@click.option(
    "--trust-verdicts", is_flag=True, help="Take `sense --annotate`'s verdicts as labels."
)
@options.seed
@options.overwrite
@click.option(
    "--examples", type=click.IntRange(200, 10**6), default=4000, help="Windows to simulate."
)
@click.option("--snr", type=Numbers(), help="In dB.  [default: four near the limit of detection]")
@scene_options(channels=16)
@wideband.cnn_options
def command(
    recordings: tuple[Path, ...],
    output: Path,
    architecture: str,
    start: str | None,
    epochs: int,
    int8: bool,
    trust_verdicts: bool,
    seed: int,
    overwrite: bool,
    examples: int,
    snr: tuple[float, ...] | None,
    scene: Scene,
    **cnn_sizes: int | None,
) -> None:
    """Train a detector on SigMF RECORDINGS, or with none, on a simulated scene.

    Recordings need annotations labelled idle or busy. Of the options from --examples on,
    only --window applies to recordings.

    The wideband architectures decide sub-bands, and train on simulated scenes of their own.
    """
    refuse_existing(output, overwrite)
    if int8 and architecture != "cnn":
        raise InputError("--int8 is for --architecture cnn.")
    if architecture in wideband.ARCHITECTURES:
        wideband.train(architecture, output, seed, overwrite)
        return
    if any(cnn_sizes.values()):
        raise InputError("--nodes and --subbands are for --architecture wideband-cnn.")
    source = click.get_current_context().get_parameter_source
    for name in ("examples", "snr", *SCENE_OPTIONS):
        if recordings and name != "window" and source(name) is ParameterSource.COMMANDLINE:
            option = "--" + name.replace("_", "-")
            raise InputError(f"{option} describes a simulated scene; leave it out for recordings.")
    if architecture == "xgboost" and source("epochs") is ParameterSource.COMMANDLINE:
        raise InputError("XGBoost finds its own number of trees; leave out --epochs.")
    white = all(t.samples_per_symbol == 1 and t.waveform != "tone" for t in scene.transmitters)
    if architecture.startswith("amfe") and white and not recordings:
        raise InputError(
            "In a Wigner-Ville image a signal that fills the band looks like noise; give "
            "--samples-per-symbol 2 or more, and --offset random."
        )

    from ..models import training
    from ..models.architectures import ARCHITECTURES
    from ..models.examples import faint, hold_out, simulated

    chosen, channels = ARCHITECTURES[architecture], scene.channels
    if recordings:
        sets, channels = training_options.read_examples(
            chosen, recordings, scene.window, sensed=trust_verdicts, output=output
        )
    else:
        scenes = [scene.at_snr(each) for each in snr] if snr else faint(scene)
        with progress("Simulating", examples) as advance:
            sets = [simulated(chosen, scenes, -(-examples // len(scenes)), seed, advance)]
    kept, held = hold_out(sets)
    network = training_options.starting_network(chosen, channels, seed, start)

    def measured() -> list[str]:
        figures = training.auc(network, held), *training.detection_rates(network, held)
        return [f"{figure:.3f}" for figure in figures]

    before = measured()
    with progress("Training", epochs) as advance:
        chosen.fit(network, kept, epochs, seed, advance)
    with atomic_path(output, overwrite) as exported:
        chosen.export(network, channels, scene.window, exported)
        if int8:
            from ..models.quantise import quantise

            quantise(exported, kept[0].features)
    print_table(
        f"Trained on {sum(map(len, kept))} windows; on {sum(map(len, held))} others, for Pf 0.1",
        ["model", "AUC", "Pd", "Pf"],
        [["before", *before], [output, *measured()]],
    )
