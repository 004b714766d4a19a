id: flcss_report_sink
label: Report Sink
category: '[Spectrum Sensing]'
flags: [python]

parameters:
- {id: address, label: Centre, dtype: string, default: '127.0.0.1:5750'}
- {id: key, label: Key, dtype: file_open, default: ''}
- {id: node, label: Name, dtype: string, default: node1}
- {id: subbands, label: Sub-bands, dtype: int, default: '1', hide: part}

inputs:
- {domain: stream, dtype: float, vlen: '${ subbands }'}

asserts:
- ${ 1 <= subbands <= 256 }
- ${ len(address) > 0 and len(node) > 0 }

templates:
  imports: from gnuradio import flcss
  make: flcss.report_sink(${address}, ${key}, ${node}, ${subbands})

documentation: |-
  Sends a node's scores to a Report Source or to `flcss fuse --listen`. It never holds the radio up: what a slow or absent centre leaves no room for is dropped, and counted in sender.dropped.

  Centre: HOST:PORT.
  Key: NODE.key from `flcss keys`. It is needed unless the centre is on loopback.
  Name: how the centre knows a node that has no key. Each node needs its own.
  Sub-bands: 1, or the length of a Sub-band Node's rows, which only a Report Source takes.

  In: one score a window from a Sensing Node. It needs the rx_time and rx_rate tags, and passes on rx_freq.

file_format: 1
