# SPDX-License-Identifier: GPL-3.0-or-later
"""The fuzzer's targets on their seeds, and on what has broken them."""

import numpy as np
import pytest
from gnuradio.flcss.errors import InputError
from parsers import TARGETS, noise

OFF_DIAGONAL = noise().noise.covariances[0, 0, 1, 0].tobytes()


@pytest.mark.parametrize("parser", TARGETS)
def test_seeds_are_valid(parser, tmp_path):
    """A fuzzer that starts from refused input explores nothing but the refusal."""
    target, seeds = TARGETS[parser]
    for seed in seeds(tmp_path):
        target(seed, tmp_path)


@pytest.mark.parametrize(
    ("parser", "whole", "damaged", "message"),
    [
        ("decisions", b"1800000000.001", b"1e-9999999999999999999", "line 3: the time"),
        ("models", b"flcss.channels", b"f\xd8lcss.channels", "not a usable ONNX model"),
        ("calibrations", b'"rate": 1000000.0', b'"rate": []', "damaged"),
        ("calibrations", b'"rate": 1000000.0', b'"rate": NaN', "damaged"),
        ("calibrations", b'"gain": 30.0', b'"gain": ' + b"9" * 400, "damaged"),
        ("calibrations", b'"antenna": "RX2"', b'"antenna": {}', "damaged"),
        ("calibrations", b'"channels": 2', b'"channels": 2.0', "damaged"),
        ("calibrations", b'"window": 32', b'"window": ' + b"9" * 400, "damaged"),
        ("calibrations", OFF_DIAGONAL, np.complex64(1e6).tobytes(), "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else ascii(value[:20]),
)
def test_damage_gets_a_sentence(parser, whole, damaged, message, tmp_path):
    target, seeds = TARGETS[parser]
    seed = seeds(tmp_path)[-1]
    assert whole in seed
    with pytest.raises(InputError, match=message):
        target(seed.replace(whole, damaged), tmp_path)
