id: flcss_report_source
label: Report Source
category: '[Spectrum Sensing]'
flags: [python, throttle]

parameters:
- {id: address, label: Listen on, dtype: string, default: '127.0.0.1:5750'}
- {id: nodes, label: Nodes, dtype: raw, default: "['node1', 'node2', 'node3']"}
- {id: keys, label: Keys, dtype: string, default: ''}
- {id: shared_clock, label: Shared clock, dtype: bool, default: 'False', hide: part}
- {id: subbands, label: Sub-bands, dtype: int, default: '1', hide: part}

outputs:
- {domain: stream, dtype: float, vlen: '${ subbands }', multiplicity: '${ len(nodes) }'}

asserts:
- ${ 1 <= subbands <= 256 }
- ${ len(address) > 0 }
- ${ 1 <= len(set(nodes)) == len(nodes) <= 1024 }

templates:
  imports: from gnuradio import flcss
  make: flcss.report_source(${address}, ${nodes}, ${keys}, ${shared_clock}, ${subbands})

documentation: |-
  Receives the scores that Report Sinks and `flcss sense --report-to` send. Connect its outputs to a Trust Fusion block that has a deadline, such as 0.5 s.

  Listen on: HOST:PORT.
  Nodes: a list of names, one for each output.
  Keys: the folder from `flcss keys`. It is needed unless the address is loopback.
  Shared clock: the nodes count time from one start, as recordings do. Otherwise a report more than 1 s ahead of this host's clock, or 5 s behind it, is dropped. receiver.dropped counts drops by cause.
  Sub-bands: 1, or the length of the Sub-band Nodes' rows, for Stack Rows. Other reports are dropped.

  Out: one score a window for each node, NaN with a "reason" tag when unknown. The tags rx_time, rx_rate (windows a second) and rx_freq stand at the start and at breaks.

file_format: 1
