# SPDX-License-Identifier: GPL-3.0-or-later
"""One whole run of FL-CSS: federate, export, calibrate, then sense and fuse while a node lies."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from gnuradio import blocks, gr
from matplotlib.figure import Figure

from .. import sensing_node, trust_fusion
from ..blocks.lifetime import KeptAlive
from ..blocks.runner import WORK_DONE, guarded, run
from ..detection import Calibration, load_model
from ..federated.coordinator import Coordinator
from ..federated.in_process import federate
from ..federated.settings import Settings
from ..models.architectures import ARCHITECTURES
from ..models.examples import simulated
from ..models.weights import get_weights
from ..scores import State, threshold
from ..simulation import Scene, Simulator, Transmitter, path_loss_db

SNR_DB = -15.0  # at distance 1
DISTANCES = {"honest": 1.0, "liar": 1.0, "weak": 1.5}
SETTINGS = Settings("cnn", rounds=4, full_rounds=2, epochs=1)
EXAMPLES, VALIDATION, CALIBRATION = 1600, 400, 2000
WINDOWS, LIE_FROM, DWELL = 2000, 800, 40
PFA = 0.1
BLOCK = 16  # windows that a source makes at a time
RULES = {"evidence": "trust", "equal": "equal weights"}


@dataclass(frozen=True)
class Outcome:
    busy: np.ndarray
    scores: dict[str, np.ndarray]  # as each node reported them
    states: dict[str, np.ndarray]  # by rule
    trust: np.ndarray  # [windows, nodes], of the first rule

    def rates(self, rule: str, stretch: slice) -> tuple[float, float]:
        """Pd and Pf."""
        busy, said_busy = self.busy[stretch], self.states[rule][stretch] == State.BUSY
        return said_busy[busy].mean(), said_busy[~busy].mean()


class scene_source(KeptAlive, gr.sync_block):
    """Plays `count` windows of a simulator, one output an antenna, and keeps their truth."""

    def __init__(self, simulator: Simulator, count: int) -> None:
        super().__init__("scene_source", None, [np.complex64] * simulator.scene.channels)
        self.set_output_multiple(BLOCK * simulator.scene.window)
        self._simulator, self._count = simulator, count
        self.busy: list[bool] = []

    @guarded
    def work(self, input_items: Any, output_items: Any) -> int:
        if len(self.busy) == self._count:
            return WORK_DONE
        samples, busy = self._simulator.draw(min(BLOCK, self._count - len(self.busy)))
        self.busy.extend(busy)
        for output, channel in zip(output_items, samples.swapaxes(0, 1), strict=True):
            output[: channel.size] = channel.ravel()
        return samples[:, 0].size


def snr_db(node: str) -> float:
    return SNR_DB - path_loss_db(DISTANCES[node])


def train(seed: int, advance: Callable[[int], None]) -> Coordinator:
    architecture = ARCHITECTURES[SETTINGS.architecture]

    def examples(snr: float, count: int, index: int) -> list:
        scene = Scene(transmitters=(Transmitter(snr),))
        return [simulated(architecture, [scene], count, _seed(seed, 0, index))]

    sites = {node: examples(snr_db(node), EXAMPLES, i) for i, node in enumerate(DISTANCES)}
    weights = get_weights(architecture.network(SETTINGS.channels, seed))
    coordinator = Coordinator(SETTINGS, examples(SNR_DB, VALIDATION, len(sites)), weights)
    federate(coordinator, sites, lambda: advance(1))
    return coordinator


def sense(model: Path, weights: list[float], seed: int, advance: Callable[[int], None]) -> Outcome:
    """Runs the three nodes and a fusion centre for each rule in one flowgraph."""
    top = gr.top_block()

    def tap(port: Any, sink: Any) -> Any:
        top.connect(port, sink)
        return sink

    centres = {
        rule: trust_fusion(len(DISTANCES), rule, PFA, [] if rule == "equal" else weights)
        for rule in RULES
    }
    scores = {}
    for index, node in enumerate(DISTANCES):
        scene = Scene(transmitters=(Transmitter(snr_db(node), dwell=DWELL),))
        noise, _ = Simulator(scene.reference(), _seed(seed, 1, index)).windows(CALIBRATION)
        simulator = Simulator(scene, _seed(seed, 2, index), traffic_seed=seed)
        source = scene_source(simulator, WINDOWS)
        detector = sensing_node(Calibration.fit(noise, load_model(model)), model)
        for channel in range(scene.channels):
            top.connect((source, channel), (detector, channel))
        signs = np.where((np.arange(WINDOWS) >= LIE_FROM) & (node == "liar"), -1.0, 1.0)
        report = blocks.multiply_ff()
        top.connect(detector, (report, 0))
        top.connect(blocks.vector_source_f(signs), (report, 1))
        scores[node] = tap(report, blocks.vector_sink_f())
        for centre in centres.values():
            top.connect(report, (centre, index))
    states = {}
    for rule, centre in centres.items():
        tap((centre, 0), blocks.null_sink(gr.sizeof_float))
        states[rule] = tap((centre, 1), blocks.vector_sink_b())
    trust = tap((centres["evidence"], 2), blocks.vector_sink_f(len(DISTANCES)))
    run(top, lambda: advance(0))
    if any(len(sink.data()) < WINDOWS for sink in states.values()):
        raise KeyboardInterrupt  # run() ends quietly on Ctrl-C
    return Outcome(
        np.array(source.busy),
        {node: np.array(sink.data()) for node, sink in scores.items()},
        {rule: np.array(sink.data(), np.uint8).view(np.int8) for rule, sink in states.items()},
        np.reshape(trust.data(), (WINDOWS, -1)),
    )


def draw(outcome: Outcome) -> Figure:
    figure = Figure((9, 5.4), layout="constrained")
    scores, decisions, trust = figure.subplots(3, sharex=True, height_ratios=[3, 1.5, 2])
    for index, (node, score) in enumerate(outcome.scores.items()):
        label = f"{node} ({snr_db(node):.1f} dB)"
        scores.plot(score, ".", markersize=2, label=label)
        trust.plot(outcome.trust[:, index], label=label)
    scores.axhline(threshold(PFA), color="black", linewidth=0.6)
    scores.set(
        ylabel="reported score",
        title="Three 16-antenna nodes; at the dashed line, one starts to lie",
    )
    rows = {"truth": outcome.busy}
    rows |= {name: outcome.states[rule] == State.BUSY for rule, name in RULES.items()}
    decisions.imshow(
        list(rows.values()), cmap="Greys", aspect="auto", interpolation="nearest", vmax=1.25
    )
    decisions.hlines(np.arange(len(rows) - 1) + 0.5, 0, WINDOWS, color="white", linewidth=4)
    decisions.set_yticks(range(len(rows)), list(rows))
    decisions.set_title("Decisions (dark is busy)", fontsize="medium")
    trust.set(ylabel="share of trust", xlabel="window", xlim=(0, WINDOWS), ylim=(-0.03, 1.03))
    trust.legend(loc="center right")
    for axes in figure.axes:
        axes.axvline(LIE_FROM, color="tab:red", linestyle="--")
    return figure


def _seed(*key: int) -> int:
    return int(np.random.SeedSequence(key).generate_state(1)[0])
