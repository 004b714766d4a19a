# SPDX-License-Identifier: GPL-3.0-or-later
id: flcss_decision_sink
label: Decision Sink
category: '[Spectrum Sensing]'
flags: [python]

parameters:
- {id: path, label: File, dtype: file_save, default: decisions.jsonl}
- {id: pfa, label: False-alarm rate, dtype: real, default: '0.1'}
- {id: overwrite, label: Overwrite, dtype: bool, default: 'False', hide: part}

inputs:
- {label: score, domain: stream, dtype: float}

asserts:
- ${ path.lower().endswith(('.jsonl', '.csv')) }
- ${ 0 < pfa < 1 }

templates:
  imports: from gnuradio import flcss
  make: flcss.decision_sink(${path}, ${pfa}, ${overwrite})

documentation: |-
  Decides each window and writes one record for it, as `flcss sense --output` does: sample, time (s), duration (s), frequency (Hz), score and state (idle, busy or unknown, with a reason). `flcss fuse` reads the file.

  File: JSON Lines (.jsonl) or CSV (.csv). One that exists is refused unless Overwrite is set.
  False-alarm rate: the share of idle windows that may read busy. After a Trust Fusion, give both the same.

  score: from a Sensing Node or a Trust Fusion. Times and frequencies come from its rx_time, rx_rate and rx_freq tags, and are null without them.

file_format: 1
