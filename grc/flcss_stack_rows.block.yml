id: flcss_stack_rows
label: Stack Rows
category: '[Spectrum Sensing]'
flags: [python]

parameters:
- {id: nodes, label: Nodes, dtype: int, default: '2'}
- {id: subbands, label: Sub-bands, dtype: int, default: '32'}
- {id: deadline, label: Deadline (s), dtype: real, default: '0'}

inputs:
- {label: row, domain: stream, dtype: float, vlen: '${ subbands }', multiplicity: '${ nodes }'}

outputs:
- {label: matrix, domain: stream, dtype: float, vlen: '${ nodes * subbands }'}

asserts:
- ${ 1 <= nodes <= 1024 }
- ${ 2 <= subbands <= 256 }
- ${ deadline >= 0 }

templates:
  imports: from gnuradio import flcss
  make: flcss.stack_rows(${nodes}, ${subbands}, ${deadline})

documentation: |-
  Aligns the nodes' rows by time, as Trust Fusion aligns scores, and gives one matrix a slot for a Sub-band Detector.

  Deadline: for radios and reports, how long a slot waits for a node, such as 0.5. With 0, for recordings, it waits for every input that has not ended or been silent for ten seconds.

  row: from a Sub-band Node or a Report Source, with its rx_time, rx_rate and rx_freq tags.
  matrix: row-major, nodes x sub-bands, with the same tags. A row is NaN if its node did not cover the slot, or has another frequency or sample rate than most nodes.

file_format: 1
