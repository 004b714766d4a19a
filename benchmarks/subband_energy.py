# SPDX-License-Identifier: GPL-3.0-or-later
"""Sub-band energy in a flowgraph, beside a batched NumPy block and a chain of stock blocks.

All three taper each window, transform it and sum the bins' powers. Ours also takes out the DC. The
source only marks a buffer of noise as full again, so that it costs none of them anything.
"""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.fft
from gnuradio import blocks, fft, flcss, gr
from scipy.signal.windows import tukey

SAMPLES = 1 << 28
BUFFER = 1 << 17  # samples, for every block
REPEATS = 3


class NumpyEnergy(gr.sync_block):
    def __init__(self, subbands: int, window: int) -> None:
        super().__init__("numpy_energy", [np.complex64], None)
        self.set_output_multiple(32 * window)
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
    return [
        blocks.stream_to_vector(8, window),
        fft.fft_vcc(window, True, tukey(window, 0.25).tolist(), True),
        blocks.complex_to_mag_squared(window),
        blocks.vector_to_stream(4, window),
        blocks.integrate_ff(window // subbands),
        blocks.null_sink(4),
    ]


class Noise(gr.sync_block):
    """Writes noise until it has filled its buffer for certain, and then only counts."""

    def __init__(self) -> None:
        super().__init__("noise", None, [np.complex64])
        self._noise = np.random.default_rng(0).standard_normal(2 * BUFFER, np.float32)

    def work(self, input_items: Any, output_items: Any) -> int:
        out, written = output_items[0][:BUFFER], self.nitems_written(0)
        if written < 8 * BUFFER:
            out[:] = self._noise.view(np.complex64)[: len(out)]
        return len(out) if written < SAMPLES else -1


def rates(
    chain: Callable[[int, int], list[Any]], subbands: int, window: int
) -> tuple[float, float]:
    """Samples a second, and a second of CPU."""
    top, parts = gr.top_block(), [Noise(), *chain(subbands, window)]
    for part in parts[:-1]:
        is_vector = part.output_signature().sizeof_stream_item(0) >= 4 * window
        if chain is not ours or part is parts[0]:
            part.set_min_output_buffer(BUFFER // window if is_vector else BUFFER)
    top.connect(*parts)
    wall, cpu = time.perf_counter(), time.process_time()
    top.run()
    return SAMPLES / (time.perf_counter() - wall), SAMPLES / (time.process_time() - cpu)


def main() -> None:
    gr.logging().set_default_level(gr.log_levels.err)  # or each buffer size is announced
    print(
        "| Sub-bands, window | MS/s: ours | NumPy | Stock blocks | Ours / faster | For one core |"
    )
    print("|---|---|---|---|---|---|")
    for subbands, window in (30, 600), (32, 1024), (128, 4096):
        runs = [
            [rates(chain, subbands, window) for chain in (ours, numpy_block, stock)]
            for _ in range(REPEATS)
        ]
        best = np.max(runs, axis=0)
        cells = [f"{rate / 1e6:.0f}" for rate in best[:, 0]]
        cells += [f"{ratio:.1f}" for ratio in best[0] / best[1:].max(axis=0)]
        print(f"| {subbands}, {window} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
