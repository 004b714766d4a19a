# SPDX-License-Identifier: GPL-3.0-or-later
"""AMFE-CNN and its baselines, on Wigner-Ville images. Widths and wiring are reconstructions."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from torch import nn

from ..detection.features import WignerVille

SIDE = WignerVille.SIDE
WIDTH = 32  # of the levels that AMFE modules join
DILATIONS = (1, 2, 3, 6)

Backbone = tuple[list[nn.Module], list[int]]  # its stages, and how many channels each gives


def resnet50() -> Backbone:
    from torchvision import models

    # Residual branches that start at zero let so deep a network learn from few examples.
    net = models.resnet50(zero_init_residual=True)
    first = nn.Sequential(net.conv1, net.bn1, net.relu, net.maxpool, net.layer1)
    return [first, net.layer2, net.layer3, net.layer4], [256, 512, 1024, 2048]


def mobilenet() -> Backbone:
    from torchvision import models

    # Its own batch norms average over more steps than a short training has.
    layers = models.mobilenet_v3_small(norm_layer=nn.BatchNorm2d).features
    return [layers[:2], layers[2:4], layers[4:9], layers[9:]], [16, 24, 48, 576]


def vision_transformer() -> nn.Module:
    from torchvision import models

    return models.VisionTransformer(SIDE, 4, 4, 4, hidden_dim=64, mlp_dim=128, num_classes=1)


def plain(backbone: Callable[[], Backbone]) -> nn.Module:
    stages, widths = backbone()
    return nn.Sequential(*stages, _head(widths[-1]))


class Amfe(nn.Module):
    """Dilated convolutions, times a map of spatial attention."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.scales = nn.ModuleList(
            _convolution(inputs, outputs // 2, 3, dilation) for dilation in DILATIONS
        )
        self.merge = _convolution(len(DILATIONS) * (outputs // 2), outputs, 1)
        self.attention = nn.Sequential(
            nn.Conv2d(2, 8, 3, padding=1), nn.ReLU(), nn.Conv2d(8, 1, 3, padding=1), nn.Sigmoid()
        )

    def forward(self, level: torch.Tensor, deeper: torch.Tensor) -> torch.Tensor:
        joined = torch.cat([level, nn.functional.interpolate(deeper, scale_factor=2)], dim=1)
        scales = self.merge(torch.cat([scale(joined) for scale in self.scales], dim=1))
        return scales * self.attention(torch.stack([joined.mean(1), joined.amax(1)], dim=1))


class AmfeCnn(nn.Module):
    """A backbone whose levels are joined from the deepest up, each by an AMFE module."""

    def __init__(self, backbone: Callable[[], Backbone]) -> None:
        super().__init__()
        stages, widths = backbone()
        self.stages = nn.ModuleList(stages)
        self.narrow = nn.ModuleList(_convolution(width, WIDTH, 1) for width in widths)
        self.joins = nn.ModuleList(Amfe(2 * WIDTH, WIDTH) for _ in widths[1:])
        self.head = _head(WIDTH)

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        levels = []
        for stage, narrow in zip(self.stages, self.narrow, strict=True):
            image = stage(image)
            levels.append(narrow(image))
        deeper = levels.pop()
        for join in self.joins:
            deeper = join(levels.pop(), deeper)
        return self.head(deeper)


class ImageDetector(nn.Module):
    """Shows a classifier of colour pictures an image's departure from its mean of 1."""

    row_shape = (1, SIDE, SIDE)

    def __init__(self, classifier: nn.Module) -> None:
        super().__init__()
        self.classifier = classifier.to(memory_format=torch.channels_last)

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        contrast = image.to(next(self.parameters()).device) - 1
        return self.classifier(torch.cat([contrast] * 3, dim=1))[:, 0].cpu()


def papers() -> ImageDetector:
    return ImageDetector(AmfeCnn(resnet50))


def light() -> ImageDetector:
    return ImageDetector(AmfeCnn(mobilenet))


@contextmanager
def on_gpu(network: ImageDetector) -> Iterator[None]:
    """Keeps the network on a GPU meanwhile, if there is one."""
    network.to("cuda" if torch.cuda.is_available() else "cpu")
    try:
        yield
    finally:
        network.cpu()


def _convolution(inputs: int, outputs: int, size: int, dilation: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, size, 1, size // 2 * dilation, dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


def _head(width: int) -> nn.Module:
    return nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(width, 1))
