# SPDX-License-Identifier: GPL-3.0-or-later
"""Sub-band energy in a flowgraph, beside a batched NumPy block and a chain of stock blocks.

All three taper each window, transform it and sum the bins' powers. Ours also takes out the DC.
"""

from typing import Any

import numpy as np
import scipy.fft
from gnuradio import blocks, fft, flcss, gr
from harness import flowgraph_rate, table
from scipy.signal.windows import tukey

BATCH = 1 << 16  # samples a call, for the peers
REPEATS = 3


class NumpyEnergy(gr.sync_block):
    def __init__(self, subbands: int, window: int) -> None:
        super().__init__("numpy_energy", [np.complex64], None)
        self.set_output_multiple(BATCH // window * window)
        self._subbands, self._taper = subbands, tukey(window, 0.25).astype(np.float32).repeat(2)

    def work(self, input_items: Any, output_items: Any) -> int:
        tapered = input_items[0].view(np.float32).reshape(-1, len(self._taper)) * self._taper
        spectra = scipy.fft.fft(tapered.view(np.complex64), overwrite_x=True)
        bands = spectra.view(np.float32).reshape(len(spectra), self._subbands, -1)
        self.energies = np.fft.fftshift(np.einsum("nqb,nqb->nq", bands, bands), axes=1)
        return len(input_items[0])


def ours(subbands: int, window: int) -> list[Any]:
    return [flcss.subband_energy(subbands, window), blocks.null_sink(4 * subbands)]


def numpy_block(subbands: int, window: int) -> list[Any]:
    return [NumpyEnergy(subbands, window)]


def stock(subbands: int, window: int) -> list[Any]:
    chain = [
        blocks.stream_to_vector(8, window),
        fft.fft_vcc(window, True, tukey(window, 0.25).tolist(), True),
        blocks.complex_to_mag_squared(window),
        blocks.vector_to_stream(4, window),
        blocks.integrate_ff(window // subbands),
        blocks.null_sink(4),
    ]
    for block in chain[:3]:
        block.set_min_output_buffer(2 * BATCH // window)
    chain[3].set_min_output_buffer(2 * BATCH)
    return chain


def row(subbands: int, window: int) -> list[object]:
    own, *peers = (
        max(flowgraph_rate(chain(subbands, window), 1) for _ in range(REPEATS))
        for chain in (ours, numpy_block, stock)
    )
    return [f"{subbands}, {window}", own, *peers, own / max(peers)]


if __name__ == "__main__":
    gr.logging().set_default_level(gr.log_levels.err)  # or each buffer size is announced
    table(
        "Sub-band energy in a flowgraph, MS/s",
        ["Sub-bands, window", "Ours", "NumPy", "Stock blocks", "Ours / faster"],
        [row(30, 600), row(32, 1024), row(128, 4096)],
    )
