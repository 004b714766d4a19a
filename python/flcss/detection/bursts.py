# SPDX-License-Identifier: GPL-3.0-or-later
"""Telling noise from a signal that comes and goes.

A signal that is learnt as noise makes a taken channel read idle for ever. What gives a burst away,
and not an impulse, is that it lasts from one window into the next.
"""

from typing import NoReturn

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ..errors import InputError
from .levels import DECIBEL
from .noise import NoiseProfile
from .windows import Windows

LOUD = 2 * DECIBEL  # over the quiet level, beyond what chance explains
RUN = 3  # loud windows in a row; an impulse can touch two
SIGNIFICANT = 4  # standard errors
LEVEL_SWING = 0.75 * DECIBEL  # rms; less is a drifting gain
# Of the spread of the squares that the detector sums. Real noise wanders more in its spectrum.
DIRECTION_SWING, SPECTRUM_SWING = 0.12, 0.3
EXAMINED_VALUES = 1 << 23  # of covariances, for changes too weak to be loud
CONTRAST = 3 * DECIBEL  # between on and off, beyond LOUD
STRONG = 6 * DECIBEL  # for a single window, beyond LOUD


def refuse_bursts(windows: Windows) -> None:
    loud = sliding_window_view(_excess(windows) > 0, RUN).all(axis=1)
    if loud.any():
        _refuse(f"a burst {loud.argmax() * windows.window} samples in")
    levels = np.log(windows.powers / np.median(windows.powers, axis=0)).mean(axis=1, keepdims=True)
    if _persists(levels, LEVEL_SWING**2):
        _refuse("a level that comes and goes")
    views = [(windows.merged(), DIRECTION_SWING), (windows, SPECTRUM_SWING)]
    for view, swing in views[: 1 + (windows.bands > 1)]:
        shapes = _shapes(view[: max(100, EXAMINED_VALUES // view.covariances[0].size)])
        if _persists(shapes, swing * np.sqrt(view.bands * view.channels**2 * 2)):
            _refuse("a weak signal that comes and goes")


def quietest(windows: Windows) -> NDArray[np.bool_]:
    """The windows between the bursts.

    The cut lies above all that noise does by chance. Keeping the weakest windows instead would take
    the noise for lower and steadier than it is.
    """
    excess = _excess(windows)
    loud = excess > 0
    on = (excess > STRONG) | (loud & (_near(loud, 1) > 1))  # A lone, mild one is an impulse.
    if not (excess[on] > CONTRAST).any():
        raise InputError(
            "--quietest finds no contrast between on and off, so this could be a steady signal; "
            "calibrate on terminated inputs or a channel known to be empty, without --quietest."
        )
    return _near(on, 2) == 0  # A burst's edges are too weak to be loud.


def _excess(windows: Windows) -> NDArray[np.float32]:
    """How far each window's loudest channel or band lies above the limit of noise, as a log."""
    excess = _above_lowest_cluster(windows.powers, windows.window)
    if windows.bands == 1:
        return excess
    bands = (windows.band_powers / np.median(windows.powers, axis=0)).mean(axis=2)
    samples = windows.window / windows.bands * windows.channels
    return np.maximum(excess, _above_lowest_cluster(bands, samples))


def _above_lowest_cluster(powers: NDArray[np.floating], samples: float) -> NDArray[np.float32]:
    """Each column's noise is its lowest cluster, however few windows lie in it.

    The limit starts low and grows with what it encloses, as impulses spread noise far beyond what
    its number of samples explains.
    """
    levels = np.log(np.maximum(powers, np.finfo(np.float32).tiny))
    ordered, columns = np.sort(levels, axis=0), np.arange(levels.shape[1])
    limit = ordered[len(ordered) // 20] + LOUD + 4 / np.sqrt(samples)
    for _ in range(4):
        enclosed = (ordered <= limit).sum(axis=0)
        median, quartile = ordered[enclosed // 2, columns], ordered[enclosed * 3 // 4, columns]
        limit = median + LOUD + 3 * np.maximum((quartile - median) / 0.675, samples**-0.5)
    return (levels - limit).max(axis=1)


def _shapes(windows: Windows) -> NDArray[np.float32]:
    """Each window's whitened covariances, free of its channels' gains, with unit noise variance."""
    whitening = NoiseProfile.fit(windows).whitening
    white = whitening @ windows.covariances @ whitening.conj().swapaxes(1, 2)
    scale = Windows(white, windows.means, windows.window).powers[:, None] ** -0.5
    white *= scale[..., :, None] * scale[..., None, :] * (windows.window / windows.bands) ** 0.5
    return white.view(np.float32).reshape(len(windows), -1)


def _persists(values: NDArray[np.float32], tolerated: float) -> bool:
    """Whether more variance than `tolerated` carries over from each row to the next."""
    values = values - values.mean(axis=0)
    products = np.einsum("ij,ij->i", values[1:], values[:-1])
    error = products.std() / np.sqrt(len(products))
    return bool(products.mean() > max(tolerated, SIGNIFICANT * error))


def _near(marked: NDArray[np.bool_], reach: int) -> NDArray[np.intp]:
    """How many windows within `reach` of each are marked."""
    return sliding_window_view(np.pad(marked, reach), 2 * reach + 1).sum(axis=1)


def _refuse(found: str) -> NoReturn:
    raise InputError(
        f"The noise holds {found}, which would then read idle; calibrate on terminated inputs, "
        "on a quiet range (--start, --count), or between bursts (--quietest)."
    )
