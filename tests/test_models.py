# SPDX-License-Identifier: GPL-3.0-or-later
import numpy as np
import onnx
import pytest
import torch
from gnuradio.flcss.detection import FEATURES, NoiseProfile, load_model
from gnuradio.flcss.errors import InputError
from gnuradio.flcss.models.cnn import PaperCnn
from gnuradio.flcss.models.onnx_files import export, load_weights
from gnuradio.flcss.models.training import Examples, auc, detection_rates, logits, train
from gnuradio.flcss.models.weights import get_weights
from gnuradio.flcss.simulation import Scene, Simulator, Transmitter
from onnx.reference import ReferenceEvaluator
from torch import nn


class Pooling(nn.Module):
    row_shape = ("groups", 3)

    def __init__(self):
        super().__init__()
        self.first, self.second = nn.Linear(3, 1), nn.Linear(1, 1)
        nn.init.zeros_(self.first.bias)
        nn.init.zeros_(self.second.bias)

    def forward(self, features):
        return self.second(self.first(features).mean(1))[:, 0]


def shifted(count, groups, seed):
    rng = np.random.default_rng(seed)
    busy = rng.random(count) < 0.5
    features = rng.standard_normal((count, groups, 3)) + busy[:, None, None]
    return Examples(features.astype(np.float32), busy)


def trained(**options):
    torch.manual_seed(0)
    network = Pooling()
    train(network, [shifted(200, 1, 0), shifted(200, 4, 1)], learning_rate=0.05, **options)
    return network


def test_the_cnn_has_the_papers_sizes():
    sizes = {name: array.nbytes / 1e6 for name, array in get_weights(PaperCnn(16)).items()}
    assert sum(sizes.values()) == pytest.approx(1.26, abs=0.02)
    assert 0.09 < sum(size for name, size in sizes.items() if "convolutions" in name) <= 0.1


def test_training_on_mixed_shapes_nears_the_best_linear_detector():
    network, test = trained(epochs=10), [shifted(8000, 1, 2)]
    assert auc(network, test) == pytest.approx(0.890, abs=0.015)  # Phi(sqrt(3 / 2))
    pd, pf = detection_rates(network, test)
    assert pd == pytest.approx(0.674, abs=0.04)  # Phi(sqrt(3) - 1.28)
    assert pf == pytest.approx(0.1, abs=0.025)


def test_the_proximal_term_holds_the_weights_near_their_start():
    start = get_weights(trained(epochs=0))

    def distance(proximal):
        weights = get_weights(trained(epochs=3, proximal=proximal))
        return sum(np.sum((weights[name] - start[name]) ** 2) for name in start)

    assert distance(10.0) < 0.1 * distance(0.0)


@pytest.mark.parametrize("weight", [0.0, np.nan])
def test_a_constant_or_broken_network_is_no_better_than_chance(weight):
    network = Pooling()
    nn.init.constant_(network.second.weight, weight)
    assert auc(network, [shifted(100, 1, 0)]) == 0.5


@pytest.mark.parametrize(
    ("build", "shape"), [(Pooling, (5, 7, 3)), (lambda: PaperCnn(4), (3, 1, 4, 4))]
)
def test_export_keeps_outputs_weights_and_metadata(build, shape, tmp_path):
    network, copy, path = build(), build(), tmp_path / "model.onnx"
    export(network, {"key": "value"}, path)
    load_weights(copy, path)
    features = np.random.default_rng(0).standard_normal(shape, np.float32)
    expected = logits(network, features)
    model = onnx.load(path)
    (output,) = ReferenceEvaluator(model).run(None, {"features": features})
    np.testing.assert_allclose(output, expected, atol=1e-5)
    np.testing.assert_array_equal(logits(copy, features), expected)
    assert {entry.key: entry.value for entry in model.metadata_props} == {"key": "value"}
    assert b".py" not in path.read_bytes()


def test_weights_of_another_network_are_refused(tmp_path):
    export(PaperCnn(4), {}, tmp_path / "four.onnx")
    with pytest.raises(InputError, match="channel count"):
        load_weights(PaperCnn(5), tmp_path / "four.onnx")


def test_an_int8_cnn_follows_the_float_one(cli):
    options = ("--architecture", "cnn", "--channels", 4, "--window", 250, "--examples", 600)
    cli("train", *options, "--output", "float.onnx")
    cli("train", *options, "--output", "int8.onnx", "--int8")
    windows, _ = Simulator(Scene(4, 250, (Transmitter(-11),)), 1).windows(200)
    rows = FEATURES["log_scale"](NoiseProfile.white(4, 250))(windows)
    exact, rounded = (load_model(name)(rows) for name in ("float.onnx", "int8.onnx"))
    assert 0 < np.median(abs(exact - rounded)) < 0.05 * exact.std()
    assert "--int8" in cli("train", "--int8", "--output", "a.onnx", status=2).err
