# SPDX-License-Identifier: GPL-3.0-or-later
id: flcss_decision_sink
label: Decision Sink
category: '[Spectrum Sensing]'
flags: [python]

parameters:
- {id: path, label: File, dtype: file_save, default: decisions.jsonl}
- {id: pfa, label: False-alarm rate, dtype: real, default: '0.1'}
- {id: overwrite, label: Overwrite, dtype: bool, default: 'False', hide: part}
- {id: subbands, label: Sub-bands, dtype: int, default: '1', hide: part}

inputs:
- {label: score, domain: stream, dtype: float, vlen: '${ subbands }'}

asserts:
- ${ 1 <= subbands <= 256 }
- ${ path.lower().endswith(('.jsonl', '.csv')) }
- ${ 0 < pfa < 1 }

templates:
  imports: from gnuradio import flcss
  make: flcss.decision_sink(${path}, ${pfa}, ${overwrite}, ${subbands})

documentation: |-
  Decides each window and writes one record for it, as `flcss sense --output` does: sample, time (s), duration (s), frequency (Hz), score and state (idle, busy or unknown, with a reason). `flcss fuse` reads the file.

  File: JSON Lines (.jsonl) or CSV (.csv). One that exists is refused unless Overwrite is set.
  False-alarm rate: the share of idle windows that may read busy. After a Trust Fusion, give both the same.
  Sub-bands: 1, or the length of a Sub-band Detector's rows. Each sub-band gets a record, with its own centre frequency.

  score: from a Sensing Node or a Trust Fusion. Times and frequencies come from its rx_time, rx_rate and rx_freq tags, and are null without them.

file_format: 1
