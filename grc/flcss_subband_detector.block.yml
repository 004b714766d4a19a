id: flcss_subband_detector
label: Sub-band Detector
category: '[Spectrum Sensing]'
flags: [python]

parameters:
- {id: nodes, label: Nodes, dtype: int, default: '2'}
- {id: subbands, label: Sub-bands, dtype: int, default: '32'}
- {id: model, label: Model, dtype: file_open}
- {id: calibration, label: Calibration, dtype: file_open, hide: "${ 'none' if nodes == 1 else 'part' }"}
- {id: provider, label: Execution Provider, dtype: string, default: CPUExecutionProvider, hide: part}

inputs:
- {label: matrix, domain: stream, dtype: float, vlen: '${ nodes * subbands }'}
- {domain: message, id: model, optional: true}

outputs:
- {label: score, domain: stream, dtype: float, vlen: '${ subbands }'}

asserts:
- ${ 1 <= nodes <= 64 }
- ${ 2 <= subbands <= 256 }

templates:
  imports: from gnuradio import flcss
  make: flcss.subband_detector(${nodes}, ${subbands}, ${model}, ${calibration}, ${provider})
  callbacks:
  - try_model(${model})

documentation: |-
  Scores each sub-band from the rows of all nodes. In noise each score is standard normal, so it passes 1.28 a tenth of the time, whichever nodes are missing.

  Model: an ONNX file from "flcss train --architecture wideband" or "wideband-cnn", or empty for the built-in one.
  Calibration: for a lone node, its own, so that the false-alarm rate is set on real noise. Otherwise empty.

  matrix: from Stack Rows, or straight from a lone Sub-band Node. A row with NaN is a missing node.
  score: one vector a slot, lowest frequency first, with the input's tags. It is NaN when more than half of the nodes are missing.
  model: a message with a file's name swaps the model, as does changing Model. One that does not fit is refused in the log, and the old one stays.

file_format: 1
