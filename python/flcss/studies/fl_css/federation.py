# SPDX-License-Identifier: GPL-3.0-or-later
"""Training together: local updates, aggregation and their traffic (sections 5.2 and 5.4)."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from sklearn.metrics import roc_auc_score

from ...detection.score_map import ScoreMap
from ...evaluation.report import plot_rates
from ...evaluation.trials import Trial
from ...federated.coordinator import Coordinator
from ...federated.in_process import federate
from ...federated.local import personalise
from ...federated.settings import Settings as Federation
from ...models.architectures import ARCHITECTURES
from ...models.training import Examples, logits
from ...models.weights import Weights, get_weights
from ...simulation import Simulator
from ..curves import PFA, pooled
from ..study import Arrays, Study
from .local import picture
from .settings import NODES, SCENE, TRAINING_SNRS_DB, Settings, collect, log_scaled, mixed, split

TEST_DB = -18
POOR_EXAMPLES, POOR_EPOCHS = 200, 10
PROXIMALS = (0, 0.001, 0.1, 10)  # The paper's is lost.
WEIGHTINGS = {"equal": "equal", "paper": "|AUC - 0.5| (paper)", "auc": "max(AUC - 0.5, 0) (ours)"}
SITES = {
    "two weak sites": ("sound", "weak", "weak"),
    "one site inverts its labels": ("sound", "sound", "inverted"),
}


def plan(settings: Settings, seed: int) -> Federation:
    return Federation(
        "cnn", SCENE.channels, SCENE.window, settings.rounds, settings.full_rounds, seed=seed
    )


def site(settings: Settings, seed: int, kind: str = "sound") -> Examples:
    snrs_db = [settings.weak_db] if kind == "weak" else TRAINING_SNRS_DB
    examples = split(collect(mixed(seed, settings.examples, snrs_db), log_scaled))[0]
    return Examples(examples.features, examples.busy ^ (kind == "inverted"))


def _federate(
    study: Study, settings: Settings, federation: Federation, sites: Sequence[Examples]
) -> Weights:
    held = split(collect(mixed(study.seed_for("server"), settings.examples), log_scaled))[1]
    start = get_weights(ARCHITECTURES["cnn"].network(SCENE.channels, federation.seed))
    coordinator = Coordinator(federation, [held], start)
    federate(coordinator, {f"node{index}": [each] for index, each in enumerate(sites)})
    return coordinator.weights


def sound_sites(study: Study, settings: Settings) -> list[Examples]:
    return [site(settings, study.seed_for("site", node)) for node in range(NODES)]


def global_model(study: Study, settings: Settings) -> Weights:
    """That of three sound sites."""
    federation = plan(settings, study.seed)
    return study.step(
        "global-model", lambda: _federate(study, settings, federation, sound_sites(study, settings))
    )


def _test(settings: Settings, models: Mapping[str, Weights], seed: int) -> Arrays:
    noise = collect(Simulator(SCENE.reference(), seed).batches(settings.noise_windows), log_scaled)
    test = collect(Simulator(SCENE.at_snr(TEST_DB), seed + 1).batches(settings.windows), log_scaled)
    scores = {"busy": test.busy}
    for name, weights in models.items():
        network = plan(settings, seed).network(weights)
        scores[name] = ScoreMap(logits(network, noise.features))(logits(network, test.features))
    return scores


def _updates(study: Study, settings: Settings, start: Weights, repeat: int) -> Arrays:
    seed = study.seed_for("poor site", repeat)
    poor = collect(mixed(seed, POOR_EXAMPLES, [settings.weak_db]), log_scaled)
    federation = replace(plan(settings, seed), epochs=POOR_EPOCHS)
    models = {"global model": start}
    for mu in PROXIMALS:
        name = f"FedProx, μ = {mu:g}" if mu else "fine-tuning"
        models[name] = personalise(replace(federation, proximal=mu), start, [poor], "poor")
    return _test(settings, models, study.seed_for("updates test", repeat))


def compare_updates(study: Study, settings: Settings) -> None:
    start = global_model(study, settings)
    repeats = [
        study.step(f"updates-{repeat}", _updates, study, settings, start, repeat)
        for repeat in range(settings.repeats)
    ]
    trials = {f"{POOR_EXAMPLES} examples at {settings.weak_db} dB": pooled(repeats)}
    _show(study, "updates", "A poor site updates a good model", trials)


def _weightings(study: Study, settings: Settings, kinds: Sequence[str], repeat: int) -> Arrays:
    seed = study.seed_for("weightings", repeat)
    sites = [
        site(settings, study.seed_for("site", repeat, *each), each[1]) for each in enumerate(kinds)
    ]
    models = {
        name: _federate(study, settings, replace(plan(settings, seed), weighting=weighting), sites)
        for weighting, name in WEIGHTINGS.items()
    }
    return _test(settings, models, study.seed_for("weightings test", repeat))


def compare_weightings(study: Study, settings: Settings) -> None:
    trials = {
        scene: pooled(
            [
                study.step(
                    f"{kinds[-1]}-sites-{repeat}", _weightings, study, settings, kinds, repeat
                )
                for repeat in range(settings.repeats)
            ]
        )
        for scene, kinds in SITES.items()
    }
    _show(study, "aggregation", "The global model of three sites", trials)


def _show(study: Study, name: str, title: str, trials: Mapping[str, Trial]) -> None:
    title = f"{title}, tested at {TEST_DB} dB"
    rows = [
        (
            scene,
            model,
            roc_auc_score(trial.busy, score),
            trial.rate(model, PFA, busy=True),
            trial.rate(model, PFA, busy=False),
        )
        for scene, trial in trials.items()
        for model, score in trial.scores.items()
    ]
    study.table(name, title, ["scene", "model", "AUC", "Pd", "Pf"], rows)
    with study.figure(name, width=5.5 * len(trials)) as figure:
        figure.suptitle(title)
        panels = figure.subplots(1, len(trials), squeeze=False)[0]
        for axes, (scene, trial) in zip(panels, trials.items(), strict=True):
            plot_rates(axes, *trial.rocs())
            axes.set(xlabel="measured Pf", title=scene)


def count_bytes(study: Study, settings: Settings) -> None:
    def size(weights: Weights) -> int:
        return sum(array.nbytes for array in weights.values())

    samples = Simulator(SCENE, study.seed).draw(1)[0]
    federation, weights = plan(settings, study.seed), global_model(study, settings)
    uploads = [size(federation.shared(weights, number + 1)) for number in range(settings.rounds)]
    rows = [
        ("a window's samples", samples.nbytes),
        ("a window's picture, in 8 bits", picture(samples).size),
        ("a window's log-scaled matrix", log_scaled(samples).nbytes),
        ("a window's score", np.dtype(np.float32).itemsize),
        (f"the samples of {settings.examples} examples", settings.examples * samples.nbytes),
        ("the whole CNN", uploads[0]),
        ("its convolutions", uploads[-1]),
        (f"a site's uploads in {settings.rounds} rounds", sum(uploads)),
        (
            "the built-in detector",
            size(get_weights(ARCHITECTURES["default"].network(SCENE.channels))),
        ),
    ]
    study.table("bytes", "What a node would send, without framing", ["payload", "bytes"], rows)
