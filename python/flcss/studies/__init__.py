# SPDX-License-Identifier: GPL-3.0-or-later
"""The experiments of `flcss reproduce`.

A study is the module of its name, with settings `FULL` and `QUICK` (instances of one dataclass) and
a function `run(study, settings)`.
"""

STUDIES = {
    "detector": "The default detector's sensitivity and false alarms, in flowgraphs.",
    "default-model": "Train the default detector anew.",
    "fl-css": "Every experiment of the FL-CSS paper, beside our methods.",
    "fusion": "The fusion rules among hidden, weak and lying nodes.",
    "wideband": "The wideband CNN paper's experiments, beside our sub-band detector.",
    "xgboost": "XGBoost on covariance features, against its paper's baselines.",
    "amfe": "AMFE-CNN on Wigner-Ville images, against its paper's baselines.",
    "ds2ma": "The default detector against DS2MA on an oversampled signal.",
    "federation": "The federation against hostile nodes, pooled data and training alone.",
    "ttafl": "Two-layer asynchronous training of moving nodes, and its double DQN.",
}
