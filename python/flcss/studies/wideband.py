# SPDX-License-Identifier: GPL-3.0-or-later
"""The wideband paper's comparisons and sweeps, beside our detector, and scenes that it left open.

Each method scores every sub-band. At each SNR, every other window sets each sub-band's threshold,
and the rest measure Pd and Pf. The learners train once, on all SNRs together.
"""

import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np
from torch import nn

from ..detection.floor import FloorTracker
from ..detection.recent import MEMORY
from ..detection.subband_detector import NodeRanking, SubbandDetector
from ..evaluation.rates import Rate
from ..evaluation.report import plot_rates
from ..models import wideband_training as training
from ..models.training import Examples, logits
from ..models.wideband_baselines import LEARNERS, Scorer, fit_learner
from ..scores import threshold
from ..simulation.wideband import WideScene
from .curves import PFA
from .study import Arrays, Study

EGC, VOTING, CNN = "equal gain", "hard voting", "paper's CNN"
OURS, OURS_TRAINED = "ours, built in", "ours, trained on the scene"
DRIFTS_DB = -1, -0.25, 0, 0.25, 0.5, 1
VARIANTS: dict[str, dict[str, Any]] = {
    "16, 32, 128, 3×3, average, SGD (the paper's)": {},
    "8 and 16 filters": {"filters": (8, 16, 128)},
    "32 and 64 filters": {"filters": (32, 64, 128)},
    "256 in the third layer": {"filters": (16, 32, 256)},
    "5×5 filters": {"size": 5},
    "max pooling": {"pooling": nn.MaxPool2d},
    "Adam": {"adam": True},
    "max pooling and Adam": {"pooling": nn.MaxPool2d, "adam": True},
}


@dataclass(frozen=True)
class Settings:
    examples: int
    epochs: int
    trees: int
    windows: int  # that are tested, at each SNR
    snr_step: int


FULL, QUICK = Settings(*training.CNN_EFFORT, 50, 1000, 1), Settings(1000, 2, 5, 150, 5)


@dataclass(frozen=True)
class Test:
    """Windows [SNRs, n, ...] of one scene."""

    energies: np.ndarray
    rows: np.ndarray
    busy: np.ndarray


def run(study: Study, settings: Settings) -> None:
    bench = _Bench(study, settings)
    paper = WideScene(layout=study.seed_for("layout"))
    for scene in paper, replace(paper, nodes=8):
        name, methods = f"{scene.nodes}-nodes", [OURS, OURS_TRAINED, CNN, *LEARNERS, EGC, VOTING]
        results = {each: bench.result(name, each, scene, scene) for each in methods}
        _compare(study, name, f"The paper's scene, {scene.nodes} nodes", bench.snrs_db, results)

    anywhere = replace(paper, widths=(3, 8))
    strongest = int(paper.path_gains(np.random.default_rng(0), 1).argmax())
    beyond: dict[str, tuple[WideScene, int | None]] = {
        "new positions in each window": (replace(paper, layout=None), None),
        "two transmitters": (replace(anywhere, transmitters=2), None),
        "three transmitters": (replace(anywhere, transmitters=3), None),
        "three of one sub-band each": (replace(paper, transmitters=3, widths=(1, 1)), None),
        "nearest node missing": (paper, strongest),
    }
    rows = []
    for name, (scene, missing) in beyond.items():
        results = {
            each: bench.result(name, each, paper, scene, missing) for each in (OURS, CNN, EGC)
        }
        rows.append([name, *(x for each in results.values() for x in _need(bench.snrs_db, each))])
    header = [x for name in (OURS, CNN, EGC) for x in (name, "Pf")]
    study.table("beyond", "SNR (dB) for Pd 0.9 in other scenes", ["scene", *header], rows)

    rows = []
    for name in VARIANTS:
        result = bench.result("16-nodes", name if VARIANTS[name] else CNN, paper, paper)
        pd = result["said"][result["busy"]].mean()
        rows.append([name, *_need(bench.snrs_db, result), pd, f"{result['training']:.0f}"])
    header = ["CNN", "SNR (dB) for Pd 0.9", "Pf", "mean Pd", "training (s)"]
    study.table("cnn-variants", "The CNN's layers and optimiser", header, rows)
    _in_use(study, bench, paper)


class _Bench:
    def __init__(self, study: Study, settings: Settings) -> None:
        self._study, self.settings = study, settings
        self.snrs_db = training.PAPER_SNRS_DB[:: settings.snr_step]
        self.fitted = cache(self._fit)
        self._tested: tuple[WideScene, Test] | None = None

    def result(
        self,
        name: str,
        method: str,
        trained: WideScene,
        scene: WideScene,
        missing: int | None = None,
    ) -> Arrays:
        step = "".join(c if c.isalnum() else "-" for c in f"{name} {method}")
        return self._study.step(step, self._measure, method, trained, scene, missing)

    def test(self, scene: WideScene) -> Test:
        if not self._tested or self._tested[0] != scene:
            rng = np.random.default_rng(self._study.seed_for("test", scene))
            drawn = [scene.draw(rng, 2 * self.settings.windows, snr) for snr in self.snrs_db]
            energies, busy = map(np.stack, zip(*drawn, strict=True))
            rows = training.row_map(scene.samples, scene.subbands)(energies)
            self._tested = scene, Test(energies, rows, busy)
        return self._tested[1]

    def _measure(
        self, method: str, trained: WideScene, scene: WideScene, missing: int | None
    ) -> Arrays:
        test, (score, seconds) = self.test(scene), self.fitted(method, trained)
        inputs = test.energies if method == EGC else test.rows
        if missing is not None:
            inputs = inputs.copy()
            # The others have no notion of a missing node, and get the mean of noise in its place.
            inputs[:, :, missing] = np.nan if method == OURS else method == EGC
        started = time.process_time()
        scores = np.stack([score(each) for each in inputs]).astype(float)
        each_window = (time.process_time() - started) / test.busy[..., 0].size
        # Votes come in steps; chance breaks their ties, so that they too reach the wanted Pf.
        scores += 1e-9 * np.random.default_rng(self._study.seed).random(scores.shape)
        idle = np.where(test.busy[:, ::2], np.nan, scores[:, ::2])
        limits = np.nanquantile(idle, 1 - PFA, axis=1, keepdims=True, method="weibull")
        return {
            "said": scores[:, 1::2] > limits,
            "busy": test.busy[:, 1::2],
            "training": np.array(seconds),
            "deciding": np.array(each_window),
        }

    def _fit(self, method: str, scene: WideScene) -> tuple[Scorer, float]:
        """The method's scorer of consecutive windows, and the CPU seconds of its training."""
        if method in (EGC, VOTING, OURS):
            return _untrained(method, scene), 0
        settings, seed = self.settings, self._study.seed_for("train", scene)
        examples = training.paper_examples(scene, settings.examples, seed)
        started = time.process_time()
        score: Scorer
        if method in LEARNERS:
            score = fit_learner(method, examples, settings.trees, seed)
        elif method == OURS_TRAINED:
            ranked = Examples(NodeRanking()(examples.features), examples.busy)
            score = partial(_ranked, training.train_network([ranked], settings.epochs, seed))
        else:
            cnn = training.train_cnn(examples, settings.epochs, seed, **VARIANTS.get(method, {}))
            score = partial(_subband_logits, cnn)
        return score, time.process_time() - started


def _untrained(method: str, scene: WideScene) -> Scorer:
    if method == EGC:
        return lambda energies: energies.mean(axis=1)
    if method == VOTING:
        return lambda rows: (rows > threshold(PFA)).sum(axis=1)
    detector = SubbandDetector(scene.nodes, scene.subbands)

    def afresh(rows: np.ndarray) -> np.ndarray:
        detector.forget()
        return detector(rows)

    return afresh


def _ranked(network: nn.Module, rows: np.ndarray) -> np.ndarray:
    return logits(network, NodeRanking()(rows))


def _subband_logits(cnn: nn.Module, rows: np.ndarray) -> np.ndarray:
    return logits(cnn, rows)[:, : rows.shape[2]]


def _rates(chosen: np.ndarray, hits: np.ndarray) -> list[Rate]:
    """For each SNR. The sub-bands of one window are not independent."""
    return [Rate.of(h[c], np.nonzero(c)[0]) for h, c in zip(hits, chosen, strict=True)]


def _need(snrs_db: range, result: Arrays) -> tuple[str, float]:
    """The SNR at which Pd first reaches 0.9, and the Pf over all SNRs."""
    said, busy = result["said"], result["busy"]
    pd = (said & busy).sum(axis=(1, 2)) / busy.sum(axis=(1, 2))
    first, pf = np.argmax(pd >= 0.9), float(said[~busy].mean())
    if first == 0:
        return f"under {snrs_db[0]}" if pd[0] >= 0.9 else f"over {snrs_db[-1]}", pf
    around = slice(first - 1, first + 1)
    return f"{np.interp(0.9, pd[around], snrs_db[around]):.1f}", pf


def _compare(
    study: Study, name: str, title: str, snrs_db: range, results: Mapping[str, Arrays]
) -> None:
    pd = {key: _rates(each["busy"], each["said"]) for key, each in results.items()}
    shown = [row for row, snr_db in enumerate(snrs_db) if snr_db in (-20, -15, -10, -5)]
    header = ["method", "SNR (dB) for Pd 0.9", "Pf", *(f"Pd at {snrs_db[row]}" for row in shown)]
    rows = [
        [
            key,
            *_need(snrs_db, each),
            *(pd[key][row] for row in shown),
            f"{each['training']:.0f}",
            f"{each['deciding'] * 1e6:.0f}",
        ]
        for key, each in results.items()
    ]
    study.table(name, title, [*header, "training (s)", "a window (µs)"], rows)
    errors = {
        key: _rates(np.ones_like(each["busy"]), each["said"] != each["busy"])
        for key, each in results.items()
    }
    with study.figure(name, 12, 4.8) as figure:
        left, right = figure.subplots(1, 2)
        plot_rates(left, snrs_db, pd)
        plot_rates(right, snrs_db, errors)
        right.get_legend().remove()
        xlabel = "SNR in a sub-band, mean over the nodes (dB)"
        left.set(xlabel=xlabel, ylabel=f"Pd at Pf {PFA} in each sub-band", title=title)
        right.set(xlabel=xlabel, ylabel="Share of sub-bands decided wrongly", ylim=(0, 0.4))


def _in_use(study: Study, bench: _Bench, scene: WideScene) -> None:
    """Our detector as it runs: nodes follow their floor, and thresholds come from noise alone."""
    row_map = training.row_map(scene.samples, scene.subbands)

    def said(energies: np.ndarray) -> np.ndarray:
        steadied = FloorTracker(training.reference(scene.samples, scene.subbands))(energies)
        return bench.fitted(OURS, scene)[0](row_map(steadied)) > threshold(PFA)

    def decide() -> Arrays:
        test = bench.test(scene)
        return {"busy": test.busy, "said": np.stack([said(each) for each in test.energies])}

    def drift() -> Arrays:
        rng = np.random.default_rng(study.seed_for("drift"))
        noise = scene.noise(rng, MEMORY + 2 * bench.settings.windows)
        drifted = [noise * np.float32(10 ** (level / 10)) for level in DRIFTS_DB]
        summed = [row_map(each).sum(axis=1) / scene.nodes**0.5 for each in drifted]
        return {
            OURS: np.stack([said(each)[MEMORY:] for each in drifted]),
            EGC: np.stack(summed) > threshold(PFA),
        }

    result = study.step("in-use", decide)
    busy, on = result["busy"], result["busy"].any(axis=2, keepdims=True)
    columns = [_rates(chosen, result["said"]) for chosen in (busy, ~busy & ~on, ~busy & on)]
    rows = [row for row in zip(bench.snrs_db, *columns, strict=True) if row[0] % 5 == 0]
    header = ["SNR (dB)", "Pd", "Pf in empty windows", "Pf beside a signal"]
    study.table("in-use", f"Ours, built in, calibrated on noise for Pf {PFA}", header, rows)
    pf = [[name, *each.mean(axis=(1, 2))] for name, each in study.step("drift", drift).items()]
    header = ["method", *(f"{level:+g} dB" for level in DRIFTS_DB)]
    study.table("drift", "Pf after the gain of every node has drifted", header, pf)
