# SPDX-License-Identifier: GPL-3.0-or-later
"""A wideband receiver's samples, with roll-off and a DC spike."""

import numpy as np
from gnuradio.flcss.detection import Calibration
from gnuradio.flcss.detection.subbands import measure_subbands
from gnuradio.flcss.receiver import Receiver
from recording_files import noise

WINDOW, SUBBANDS, RATE = 512, 16, 1e6


def received(windows, seed, signals=(), on=slice(None)):
    """`signals` are (first sub-band, stop, SNR in dB), and last for the windows `on`."""
    count = windows * WINDOW
    frequency = np.fft.fftfreq(count)
    samples, sent = noise(2, count, seed)
    shape = np.zeros(count)
    for first, stop, snr_db in signals:
        position = (frequency + 0.5) * SUBBANDS
        shape[(position >= first + 0.05) & (position < stop - 0.05)] = 10 ** (snr_db / 20)
    sent = np.fft.ifft(np.fft.fft(sent) * shape)
    samples.reshape(windows, -1)[on] += sent.reshape(windows, -1)[on]
    roll_off = 1 / (1 + (frequency / 0.45) ** 8)
    return (np.fft.ifft(np.fft.fft(samples) * roll_off) + 0.5).astype(np.complex64)


def calibrated(seed=100, windows=1000):
    measured = measure_subbands(received(windows, seed), WINDOW, SUBBANDS)
    return Calibration.fit(measured, None, Receiver(1, RATE), wideband=True)
