# SPDX-License-Identifier: GPL-3.0-or-later
"""What a node does with the global model, in one process or on Flower."""

from collections.abc import Collection, Sequence

from ..models.architectures import ARCHITECTURES
from ..models.training import Examples, train
from ..models.weights import Weights, get_weights
from .settings import Settings


def local_update(
    settings: Settings, weights: Weights, examples: Sequence[Examples], node: str, number: int
) -> Weights:
    """The shared layers after the node's FedProx epochs of round `number`.

    The other layers are held, so that the update still fits the global model's.
    """
    shared = settings.shared(weights, number)
    return settings.shared(_fedprox(settings, weights, shared, examples, node, number), number)


def personalise(
    settings: Settings, weights: Weights, examples: Sequence[Examples], node: str
) -> Weights:
    """The final global model, with every layer fitted to the node's own examples."""
    return _fedprox(settings, weights, weights, examples, node, 0)


def _fedprox(
    settings: Settings,
    weights: Weights,
    free: Collection[str],
    examples: Sequence[Examples],
    node: str,
    number: int,
) -> Weights:
    network = settings.network(weights)
    for name, parameter in network.named_parameters():
        parameter.requires_grad = name in free
    train(
        network,
        examples,
        epochs=settings.epochs,
        learning_rate=ARCHITECTURES[settings.architecture].learning_rate,
        proximal=settings.proximal,
        seed=[settings.seed, number, *node.encode()],
    )
    return get_weights(network)
