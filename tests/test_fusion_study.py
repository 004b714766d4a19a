# SPDX-License-Identifier: GPL-3.0-or-later
"""The default rule on real detectors' scores. `flcss reproduce fusion` is the full measurement."""

import csv
from pathlib import Path

import numpy as np
import pytest
from gnuradio import blocks, flcss, gr
from gnuradio.flcss.detection import Calibration, load_model
from gnuradio.flcss.simulation import Scene, Simulator

LEAST_PD = [0.77, 0.97, 0.95, 0.84, 0.84, 0.95, 0.95, None, 0.95, 0.95]


def test_every_scene(cli):
    cli("reproduce", "fusion", "--quick", "--output", "out")
    pd, pf = (
        list(csv.DictReader(Path(f"out/{name}.csv").read_text().splitlines()))
        for name in ("pd", "pf")
    )
    for row, least in zip(pd, LEAST_PD, strict=True):
        assert float(row["evidence"]) >= (least or float(row["equal"]) - 0.003), row["Scene"]
    assert max(float(row["evidence"]) for row in pf) < 0.12  # The pools here are small.
    assert float(pd[3]["equal"]) < 0.1


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in (1, 2))])
def test_ten_sensing_nodes_hold_the_false_alarm_rate(seed):
    scene, model, count = Scene(channels=4, window=100), load_model(None), 10_000
    top, fusion = gr.top_block(), flcss.trust_fusion(10)
    for index in range(10):
        noise = Simulator(scene, 10 * seed + index)
        reference = noise.windows(1000, model.bands(scene.channels, scene.window))[0]
        node = flcss.sensing_node(Calibration.fit(reference, model))
        for channel, samples in enumerate(noise.draw(count)[0].swapaxes(0, 1)):
            top.connect(blocks.vector_source_c(samples.ravel()), (node, channel))
        top.connect(node, (fusion, index))
    scores, states = blocks.null_sink(4), blocks.vector_sink_b()
    top.connect(fusion, scores)
    top.connect((fusion, 1), states)
    top.run()
    assert len(states.data()) == count
    assert 0.05 < np.mean(np.array(states.data()) != 0) <= 0.12
