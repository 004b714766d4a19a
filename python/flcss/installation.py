# SPDX-License-Identifier: GPL-3.0-or-later
"""Finding out which parts of an installation work."""

import os
import platform
from collections.abc import Callable, Iterator
from importlib import import_module, metadata
from pathlib import Path
from typing import NamedTuple

from . import __version__


class Finding(NamedTuple):
    part: str
    text: str
    fatal: bool = False  # whether it keeps a recording from being sensed


def check() -> Iterator[Finding]:
    yield Finding("gr-flcss", f"{__version__}, in {Path(__file__).parent}")
    yield Finding("Python", platform.python_version())
    needed: dict[str, Callable[[], str]] = {
        "GNU Radio": lambda: import_module("gnuradio.gr").version(),
        "Kernels": lambda: import_module("._kernels", __package__).instruction_sets()[0],
        "ONNX Runtime": lambda: import_module("onnxruntime").__version__,
        "SigMF": lambda: import_module("sigmf").__version__,
        "Sensing": _sense,
    }
    optional: dict[str, Callable[[], str]] = {
        "GRC": _grc_blocks,
        "USRPs": lambda: "UHD " + import_module("gnuradio.uhd").get_version_string(),
        "Other radios": _soapy,
        # Only looked up, as importing these takes seconds.
        "Training": lambda: "PyTorch " + metadata.version("torch"),
        "Federation": lambda: "Flower " + metadata.version("flwr"),
    }
    for part, probe in (needed | optional).items():
        try:
            yield Finding(part, probe())
        except Exception as error:  # Whatever fails is the finding.
            yield Finding(part, f"NOT AVAILABLE: {error}", fatal=part in needed)


def _soapy() -> str:
    import_module("gnuradio.soapy")
    return "SoapySDR " + import_module("SoapySDR").getLibVersion()


def _grc_blocks() -> str:
    from gnuradio import gr

    # Where GRC looks. Its own class for this changes from one 3.10 release to the next.
    paths = [
        os.environ.get("GRC_BLOCKS_PATH", ""),
        gr.prefs().get_string("grc", "local_blocks_path", ""),
        gr.prefs().get_string("grc", "global_blocks_path", ""),
        f"{gr.prefix()}/share/gnuradio/grc/blocks",
    ]
    for folder in filter(None, os.pathsep.join(paths).split(os.pathsep)):
        if found := list(Path(folder).expanduser().glob("flcss_*.block.yml")):
            return f"{len(found)} blocks in {folder}"
    raise LookupError("it finds no blocks of ours; add their folder to GRC_BLOCKS_PATH")


def _sense() -> str:
    """Runs the real chain on noise, then on noise and a signal."""
    import numpy as np
    from gnuradio import blocks, gr

    from . import sensing_node
    from .blocks.runner import run
    from .detection import Calibration, default_bands, measure
    from .scores import State, decide
    from .simulation import Scene, Simulator, Transmitter

    channels, window, count = 2, 256, 200
    quiet = Simulator(Scene(channels, window), seed=0)
    loud = Simulator(Scene(channels, window, (Transmitter(10, duty=1),)), seed=1)
    noise = measure(quiet.draw(2 * count)[0], window, default_bands(channels, window))
    samples = np.concatenate([quiet.draw(count)[0], loud.draw(count)[0]])

    top, node, sink = gr.top_block(), sensing_node(Calibration.fit(noise)), blocks.vector_sink_f()
    for channel in range(channels):
        top.connect(blocks.vector_source_c(samples[:, channel].ravel()), (node, channel))
    top.connect(node, sink)
    run(top)
    busy = decide(np.array(sink.data(), np.float32), 0.1).reshape(2, count) == State.BUSY
    false, found = busy.mean(axis=1)
    result = f"a test signal is found in {found:.0%} of its windows, and in {false:.0%} of noise's"
    if found < 0.9 or false > 0.3:
        raise ArithmeticError(result)
    return result
