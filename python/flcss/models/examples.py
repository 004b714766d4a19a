# SPDX-License-Identifier: GPL-3.0-or-later
"""Training examples from scenes and recordings, through the features that run live."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from ..detection import NoiseProfile, Windows, measure
from ..errors import InputError
from ..io.recordings import Recording, Span
from ..receiver import Receiver
from ..simulation import Scene, Simulator
from .architectures import Architecture
from .training import Examples

NOISE_WINDOWS = 500  # that set the whitening, and are never examples
FEWEST_OF_A_KIND = 10  # so that a fifth can both set a threshold and measure it
MIN_IDLE, MIN_BUSY = 150, 20
MAX_BYTES = 1 << 30  # of features, in one set
CHUNK = 1 << 20  # samples read at a time, over all channels

Stretch = tuple[Recording, Span]


def simulated(
    architecture: Architecture,
    scenes: Sequence[Scene],
    count: int,
    seed: int,
    advance: Callable[[int], None] = lambda _: None,
) -> Examples:
    """`count` windows from each of `scenes`, which share one receiver."""
    bands = architecture.extractor.bands(scenes[0].channels, scenes[0].window)
    noise_seed, *seeds = np.random.SeedSequence(seed).generate_state(len(scenes) + 1).tolist()
    reference = Simulator(scenes[0].reference(), noise_seed, receiver_seed=seed)
    keep_samples = architecture.extractor.use_samples
    noise = NoiseProfile.fit(reference.windows(NOISE_WINDOWS, bands, keep_samples)[0])
    features, labels = [], []
    for scene, scene_seed in zip(scenes, seeds, strict=True):
        extract = architecture.extractor(noise)
        batches = [
            (extract(measure(samples, scene.window, bands, keep_samples)), busy)
            for samples, busy in Simulator(scene, scene_seed, receiver_seed=seed).batches(count)
        ]
        features.append(np.concatenate([rows for rows, _ in batches]))
        labels.append(np.concatenate([busy for _, busy in batches]))
        advance(count)
    # Interleaved, so that any stretch of the examples holds every scene.
    rows = np.stack(features, axis=1)
    return Examples(rows.reshape(-1, *rows.shape[2:]), np.stack(labels, axis=1).ravel())


def faint(scene: Scene) -> list[Scene]:
    """The scene at four SNRs near the limit of detection, where there is most to learn."""
    limit = -5 * math.log10(scene.channels * scene.window)
    return [scene.at_snr(limit + margin) for margin in (2, 4, 6, 8)]


def recorded(
    architecture: Architecture, recordings: Sequence[Recording], window: int, sensed: bool = False
) -> list[Examples]:
    """The windows inside the labels (and with `sensed`, the verdicts of `flcss sense`).

    Noise differs, so each recording and frequency is a set of its own. Only where a recording has
    just one kind of label is it pooled with the others of the same receiver and settings.
    """
    groups: dict[Receiver, dict[Recording, list[Stretch]]] = defaultdict(lambda: defaultdict(list))
    for recording in recordings:
        starts = [capture.start for capture in recording.captures]
        if not (spans := recording.labels(sensed)):
            raise InputError(
                f'{recording.name} has no labels; add annotations with core:label "idle" or '
                '"busy", or take those of `flcss sense` with `flcss train --trust-verdicts`.'
            )
        for span in spans:
            frequency = recording.captures[bisect_right(starts, span.start) - 1].frequency
            receiver = replace(recording.receiver, frequency=frequency)
            groups[receiver][recording].append((recording, span))
    sets = []
    for group in groups.values():
        parts = list(group.values())
        if any(len({span.busy for _, span in part}) == 1 for part in parts):
            parts = [list(chain(*parts))]
        sets += [_from_stretches(architecture, part, window) for part in parts]
    return sets


def hold_out(sets: Sequence[Examples]) -> tuple[list[Examples], list[Examples]]:
    """Splits off the last fifth of each set's idle and busy windows: neighbours are alike."""
    kept, held = [], []
    for part in sets:
        if min(busy := part.busy.sum(), len(part) - busy) < FEWEST_OF_A_KIND:
            raise InputError(
                f"{busy} of {len(part)} windows are busy, and training needs {FEWEST_OF_A_KIND} "
                "of each kind; change --duty or --dwell, or raise --examples."
            )
        late = np.zeros(len(part), bool)
        for rows in (np.flatnonzero(part.busy), np.flatnonzero(~part.busy)):
            late[rows[len(rows) * 4 // 5 :]] = True
        kept.append(part[~late])
        held.append(part[late])
    return kept, held


def _from_stretches(architecture: Architecture, stretches: list[Stretch], window: int) -> Examples:
    name = " with ".join(dict.fromkeys(recording.name for recording, _ in stretches))
    channels, spans = stretches[0][0].receiver.channels, [span for _, span in stretches]
    bands = architecture.extractor.bands(channels, window)
    counts = np.array([(span.stop - span.start) // window for span in spans], int)
    busy = np.repeat(np.array([span.busy for span in spans], bool), counts)
    _require_both(name, busy, window)

    def chunks(wanted: np.ndarray) -> Iterator[Windows]:
        size, first = max(1, CHUNK // (channels * window)), 0
        for (recording, span), count in zip(stretches, counts.tolist(), strict=True):
            for at in range(0, count, size):
                rows = wanted[first + at : first + min(at + size, count)]
                if rows.any():
                    samples = recording.read(span.start + at * window, len(rows) * window)
                    yield measure(samples, window, bands, architecture.extractor.use_samples)[rows]
            first += count

    idle = np.flatnonzero(~busy)
    is_noise = np.zeros(len(busy), bool)
    is_noise[idle[:: max(3, len(idle) // NOISE_WINDOWS)]] = True
    noise_windows = Windows.join(list(chunks(is_noise)))
    if not (np.isfinite(noise_windows.covariances).all() and (noise_windows.powers > 0).all()):
        raise InputError(
            f"{name} has NaN, infinity or a silent channel where it is labelled idle; "
            "label only noise so."
        )
    noise = NoiseProfile.fit(noise_windows)
    most = MAX_BYTES // architecture.extractor(noise)(noise_windows[:1]).nbytes
    if len(busy) > most:
        raise InputError(f"{name} has {len(busy)} labelled windows and {most} fit; label fewer.")
    extract = architecture.extractor(noise)
    features = np.concatenate([extract(windows) for windows in chunks(~is_noise)])
    finite = np.isfinite(features).reshape(len(features), -1).all(axis=1)
    _require_both(name, np.append(busy[~is_noise][finite], busy[is_noise]), window)
    return Examples(features, busy[~is_noise])[finite]


def _require_both(name: str, busy: np.ndarray, window: int) -> None:
    if busy.sum() < MIN_BUSY or (~busy).sum() < MIN_IDLE:
        raise InputError(
            f"{name} has {(~busy).sum()} idle and {busy.sum()} busy usable windows of "
            f"{window} samples, and training needs {MIN_IDLE} and {MIN_BUSY} from one receiver "
            "with the same settings and frequency; label more, or shorten --window."
        )
