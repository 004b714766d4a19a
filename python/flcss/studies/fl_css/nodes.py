# SPDX-License-Identifier: GPL-3.0-or-later
"""Three trained nodes, and what they and the rival centres make of one transmitter."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from torch import nn

from ... import _kernels
from ...detection import Calibration, Detector, Windows
from ...detection.score_map import ScoreMap
from ...evaluation.bound import blind_log_ratio
from ...evaluation.trials import BOUND
from ...federated.local import personalise
from ...models.training import Examples, logits
from ...simulation import Simulator
from ..study import Arrays, Study
from .federation import global_model, plan, sound_sites
from .local import fit, paper_cnn
from .settings import NODES, SCENE, Settings, collect, covariances, mixed, split

LABELLED = 400  # windows before each stream, from which the nodes' AUCs are measured
LRT, GLRT, CENTRAL, SVM = "LRT, noise known", "GLRT", "central CNN", "SVM, noise known"
CENTRES = (LRT, GLRT, CENTRAL, SVM, BOUND)

# Here, covariances are [window, node, P, P].
Statistic = Callable[[np.ndarray], np.ndarray]


def _by_node(statistic: Statistic, matrices: np.ndarray) -> np.ndarray:
    return np.stack([statistic(matrices[:, node]) for node in range(NODES)], axis=1)


def _stacked(nodes: Sequence[Windows]) -> np.ndarray:
    return np.concatenate([windows.covariances for windows in nodes], axis=1)


_energies = partial(_by_node, partial(_kernels.classical, "energy"))
_log_scaled = partial(_by_node, _kernels.log_scale)


class Nodes:
    """Streams at every SNR share one on/off pattern, so a scene may take each node from another."""

    def __init__(self, study: Study, settings: Settings) -> None:
        self._study, self._settings = study, settings

    def at(self, snr_db: int) -> Arrays:
        """The truth, "busy"; by node, the CNN's "logit" and "score", its "noise logit" and the
        "built-in" score; and the score of each of CENTRES."""
        step = self._study.step
        rivals = step(f"nodes{snr_db:+}dB", self._rivals, snr_db)
        return rivals | step(f"nodes-built-in{snr_db:+}dB", self._ours, snr_db)

    def _listen(self, snr_db: int, node: int) -> tuple[Windows, np.ndarray]:
        seed, traffic = (
            self._study.seed_for("stream", snr_db, node),
            self._study.seed_for("traffic"),
        )
        simulator = Simulator(SCENE.at_snr(snr_db), seed, traffic_seed=traffic)
        return simulator.windows(LABELLED + self._settings.stream)

    def _ours(self, snr_db: int) -> Arrays:
        scores = [
            Detector(Calibration.fit(noise))(self._listen(snr_db, node)[0]).score
            for node, noise in enumerate(self._noise)
        ]
        return {"built-in": np.stack(scores, axis=1)}

    def _rivals(self, snr_db: int) -> Arrays:
        heard, busy = zip(*(self._listen(snr_db, node) for node in range(NODES)), strict=True)
        matrices, noise = _stacked(heard), _stacked(self._noise)
        logit, noise_logit = self._logits(matrices), self._logits(noise)
        ratio = partial(blind_log_ratio, window=SCENE.window, snr_db=snr_db)
        centres = self._centres | {BOUND: lambda each: _by_node(ratio, each).sum(axis=1)}
        scores = [ScoreMap(noise_logit[:, node])(logit[:, node]) for node in range(NODES)]
        return {
            "busy": busy[0],
            "logit": logit,
            "noise logit": noise_logit,
            "score": np.stack(scores, axis=1),
            **{name: ScoreMap(each(noise))(each(matrices)) for name, each in centres.items()},
        }

    def _logits(self, matrices: np.ndarray) -> np.ndarray:
        features = _log_scaled(matrices)
        columns = [logits(each, features[:, [node]]) for node, each in enumerate(self._networks)]
        return np.stack(columns, axis=1)

    @cached_property
    def _noise(self) -> list[Windows]:
        seeds = [self._study.seed_for("node noise", node) for node in range(NODES)]
        count = self._settings.noise_windows
        return [Simulator(SCENE.reference(), seed).windows(count)[0] for seed in seeds]

    @cached_property
    def _networks(self) -> list[nn.Module]:
        study, settings = self._study, self._settings
        federation, start = plan(settings, study.seed), global_model(study, settings)
        return [
            federation.network(personalise(federation, start, [examples], f"node{node}"))
            for node, examples in enumerate(sound_sites(study, settings))
        ]

    @cached_property
    def _centres(self) -> dict[str, Statistic]:
        seed_for, count = self._study.seed_for, self._settings.examples
        parts = [
            collect(
                mixed(seed_for("centre", node), count, traffic_seed=seed_for("centre")), covariances
            )
            for node in range(NODES)
        ]
        matrices = np.stack([part.features for part in parts], axis=1)
        examples = split(Examples(matrices, parts[0].busy))[0]
        pictures = Examples(_log_scaled(examples.features), examples.busy)
        cnn = fit(partial(paper_cnn, NODES), pictures, self._settings.epochs, seed_for("central"))
        svm = make_pipeline(StandardScaler(), SVC(kernel="linear"))
        svm.fit(_energies(examples.features), examples.busy)
        return {
            LRT: lambda each: _energies(each).sum(axis=1),
            GLRT: lambda each: _by_node(partial(_kernels.classical, "glrt"), each).sum(axis=1),
            CENTRAL: lambda each: cnn(_log_scaled(each)),
            SVM: lambda each: svm.decision_function(_energies(each)),
        }
