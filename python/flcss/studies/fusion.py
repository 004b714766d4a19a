# SPDX-License-Identifier: GPL-3.0-or-later
"""The fusion rules among hidden, weak and lying nodes, on calibrated GLRT scores.

Gains are fresh in every window, so a node's scores are independent of each other. They are
therefore simulated once for each SNR, and the scenes draw from those pools.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..detection import Calibration, Detector, Windows, load_model
from ..evaluation.rates import Rate
from ..fusion import RULES, fuse
from ..scores import State, threshold
from ..simulation import Scene, Simulator, Transmitter
from .study import Arrays, Study

SNRS = (-20, -18, -16, -14)
TURN = 1000  # the window at which nodes start to lie
RECOVERY = 300
SILENCE = 5000
PERIOD = 400  # windows at each SNR of the node that alternates
FEW = 1000  # windows of a short calibration, and of labels


@dataclass(frozen=True)
class Settings:
    pool: int  # windows at each SNR; the calibration and the idle pool have twice as many
    runs: int  # of each scene, each from no trust
    windows: int = 2000  # that count, in a run


FULL = Settings(pool=20_000, runs=100)
QUICK = Settings(pool=2000, runs=10)


def pools(size: int, seed: int) -> Arrays:
    """Scores of one calibrated node, under "idle" and under each SNR."""

    def windows(count: int, purpose: int, *transmitters: Transmitter) -> Windows:
        return Simulator(Scene(transmitters=transmitters), seed + purpose).windows(count)[0]

    model = load_model("glrt")
    detector = Detector(Calibration.fit(windows(2 * size, 0), model), model)
    scores = {"idle": detector(windows(2 * size, 1)).score}
    for purpose, snr in enumerate(SNRS, 2):
        scores[str(snr)] = detector(windows(size, purpose, Transmitter(snr, duty=1))).score
    return scores


class Run(NamedTuple):
    scores: np.ndarray  # [windows, nodes]
    busy: np.ndarray
    counted: slice | np.ndarray = np.s_[:]


class Stage:
    """Draws the runs of each scene."""

    def __init__(self, scores: Arrays, windows: int, seed: int) -> None:
        self._pools, self._windows, self._rng = scores, windows, np.random.default_rng(seed)

    def node(self, snr: int | None, busy: np.ndarray) -> np.ndarray:
        idle, signal = (self._pools[str(key or "idle")] for key in (None, snr))
        return np.where(busy, *(self._rng.choice(pool, len(busy)) for pool in (signal, idle)))

    def honest(self, *snrs: int | None, lead_in: int = 0) -> Run:
        busy = self._rng.random(lead_in + self._windows) < 0.5
        return Run(np.column_stack([self.node(snr, busy) for snr in snrs]), busy, np.s_[lead_in:])

    def inverting(self, liars: int, start: int = 0) -> Run:
        run = self.honest(-18, -18, -18, lead_in=start and start + RECOVERY)
        run.scores[start:, :liars] *= -1
        return run

    def always_idle(self) -> Run:
        run = self.honest(-18, -18, -18)
        run.scores[:, 0] = -3
        return run

    def alternating(self) -> Run:
        run = self.honest(-18, -18)
        weak = np.arange(len(run.busy)) // PERIOD % 2 == 1
        run.scores[weak, 1] = self.node(-20, run.busy[weak])
        return run

    def newcomer(self, first_only: bool = False) -> Run:
        """Counts only the windows in which the first transmitter is off."""
        run = self.honest(-16, None, None, lead_in=SILENCE)
        second = self._rng.random(len(run.busy)) < 0.5
        second[:SILENCE] = False
        run.scores[:, 1] = self.node(-14, second)
        counted = ~run.busy & (np.arange(len(second)) >= SILENCE)
        if first_only:
            run.busy[np.argmax(second)] = False
            run.scores[np.argmax(second), 0] = self.node(None, second[:1])[0]
            counted = ~run.busy & (np.cumsum(second) <= 1)
        return Run(run.scores, second, counted)


SCENES: dict[str, Callable[[Stage], Run]] = {
    "Three nodes at -20 dB": lambda stage: stage.honest(-20, -20, -20),
    "One at -16 dB, four hear nothing": lambda stage: stage.honest(-16, None, None, None, None),
    "One of three inverts": lambda stage: stage.inverting(1),
    "Two of three invert": lambda stage: stage.inverting(2),
    "Two of three invert from part-way": lambda stage: stage.inverting(2, TURN),
    "One of three always says idle": Stage.always_idle,
    "One of three reports noise": lambda stage: stage.honest(-18, -18, None),
    "One of two alternates": Stage.alternating,
    "A second transmitter appears": Stage.newcomer,
    "The same, its first window": lambda stage: stage.newcomer(first_only=True),
}


def play(scene: str, scores: Arrays, settings: Settings, seed: int) -> Arrays:
    """The truth, and each rule's fused scores and states, in the windows that count."""
    stage = Stage(scores, settings.windows, seed)
    parts: dict[str, list[np.ndarray]] = {}
    for _ in range(settings.runs):
        played = SCENES[scene](stage)
        columns = {"busy": played.busy}
        for rule in RULES:
            fused = fuse(played.scores, rule)
            columns |= {rule: fused.state, f"{rule} score": fused.score}
        for name, column in columns.items():
            parts.setdefault(name, []).append(column[played.counted])
    return {name: np.concatenate(columns) for name, columns in parts.items()}


def rates(played: Arrays, rule: str) -> tuple[Rate, Rate]:
    """Pd and Pf. An unknown window counts against both."""
    busy, state = played["busy"], played[rule]
    return Rate.of(state[busy] == State.BUSY), Rate.of(state[~busy] != State.IDLE)


def calibrated_nodes(count: int, seed: int) -> Arrays:
    """Idle scores of ten nodes with the default detector, each from its own short calibration."""
    columns = []
    for node in range(10):
        noise = Simulator(Scene(), seed + node)
        detector = Detector(Calibration.fit(noise.windows(FEW)[0], load_model()))
        columns.append(detector(noise.windows(count)[0]).score)
    return {"scores": np.column_stack(columns)}


def false_alarms(study: Study, settings: Settings) -> None:
    def pf(scores: np.ndarray, labelled: int = 0) -> Rate:
        labels = np.where(np.arange(len(scores)) < labelled, State.IDLE, State.UNKNOWN)
        return Rate.of(fuse(scores, labels=labels).state[labelled:] != State.IDLE)

    rng, count = np.random.default_rng(study.seed_for("idle")), FEW + settings.pool
    ten = study.step("ten", calibrated_nodes, settings.pool // 2, study.seed_for("ten"))["scores"]
    shared, own = rng.standard_normal((count, 1)), rng.standard_normal((count, 200))
    nodes = {
        f"Ten, each calibrated on {FEW} windows": ten,
        "Five, correlated 0.3": 0.3**0.5 * shared + 0.7**0.5 * own[:, :5],
        "200, each biased by 0.1": own + 0.1,
    }
    rows = [
        [name, pf(scores), pf(scores, min(FEW, len(scores) // 2))] for name, scores in nodes.items()
    ]
    header = ["Idle nodes", "No labels", "After labelled idle windows"]
    study.table("idle", "Pf of the default rule, set for 0.1", header, rows)


def run(study: Study, settings: Settings) -> None:
    scores = study.step("pools", pools, settings.pool, study.seed_for("pools"))
    results = {
        scene: study.step(f"scene-{index}", play, scene, scores, settings, study.seed_for(scene))
        for index, scene in enumerate(SCENES, 1)
    }
    alone = Rate.of(scores["idle"] > threshold(0.1)).value
    for index, figure in enumerate(("Pd", "Pf")):
        rows = [
            [scene, *(rates(played, rule)[index].value for rule in RULES)]
            for scene, played in results.items()
        ]
        study.table(
            figure.lower(),
            f"{figure}, set for Pf 0.1 (one node alone has {alone:.3f})",
            ["Scene", *RULES],
            rows,
        )
    false_alarms(study, settings)
