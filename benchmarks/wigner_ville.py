# SPDX-License-Identifier: GPL-3.0-or-later
"""Wigner-Ville images in a flowgraph, beside a batched NumPy block and a chain of stock blocks.

All three average each row's products by lag before they transform them, which spares a transform
for each sample. Ours also takes out the DC, and keeps the lags inside each window.
"""

from typing import Any

import numpy as np
import scipy.fft
from gnuradio import blocks, fft, flcss, gr
from harness import flowgraph_rate, table

BATCH = 1 << 15  # samples a call, for the peers
REPEATS = 2


class NumpyImages(gr.sync_block):
    def __init__(self, window: int, size: int) -> None:
        super().__init__("numpy_images", [np.complex64], None)
        self.set_output_multiple(BATCH)
        self._window, self._size = window, size

    def work(self, input_items: Any, output_items: Any) -> int:
        window, size, edge = self._window, self._size, self._size // 4
        # Flat arrays and a BLAS product are twice as fast here as einsum, vecdot or sum.
        later, count = np.pad(input_items[0], edge), len(input_items[0])
        earlier, weights = later.conj(), np.full(window // size, size / window, np.complex64)
        means = np.empty((size // 2, count // len(weights)), np.complex64)
        products = np.empty(count, np.complex64)
        for lag, mean in enumerate(means):
            first = edge - lag // 2
            np.multiply(later[first + lag :][:count], earlier[first:][:count], out=products)
            np.dot(products.reshape(-1, len(weights)), weights, out=mean)
        self.images = np.fft.fftshift(scipy.fft.hfft(means.T, size), axes=1)
        return len(input_items[0])


class StockImages(gr.hier_block2):
    def __init__(self, window: int, size: int) -> None:
        super().__init__("stock_images", gr.io_signature(1, 1, 8), gr.io_signature(1, 1, 4 * size))
        lags, zeros = blocks.streams_to_vector(8, size), blocks.null_source(8)
        for lag in range(size // 2):
            delay, product = blocks.delay(8, lag), blocks.multiply_conjugate_cc()
            for each in (delay, product):
                each.set_min_output_buffer(BATCH)
            self.connect(self, product, blocks.integrate_cc(window // size), (lags, lag))
            self.connect(self, delay, (product, 1))
            self.connect(zeros, (lags, size // 2 + lag))
        weights = [size / window * (2 if lag else 1) for lag in range(size)]
        self.connect(
            lags, fft.fft_vcc(size, True, weights, True), blocks.complex_to_real(size), self
        )


def row(window: int, size: int) -> list[object]:
    chains = [
        lambda: [flcss.wigner_ville(1, window, size), blocks.null_sink(4 * size**2)],
        lambda: [NumpyImages(window, size)],
        lambda: [StockImages(window, size), blocks.null_sink(4 * size)],
    ]
    ours, *peers = (max(flowgraph_rate(make(), 1) for _ in range(REPEATS)) for make in chains)
    return [f"{window}, {size} × {size}", ours, *peers, ours / max(peers)]


if __name__ == "__main__":
    gr.logging().set_default_level(gr.log_levels.err)  # or each buffer size is announced
    table(
        "Wigner-Ville images in a flowgraph, MS/s",
        ["Window, image", "Ours", "NumPy", "Stock blocks", "Ours / faster"],
        [row(1024, 32), row(4096, 64)],
    )
