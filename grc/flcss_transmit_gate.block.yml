id: flcss_transmit_gate
label: Transmit Gate
category: '[Spectrum Sensing]'
flags: [python]

parameters:
- {id: frequency, label: Frequency (Hz), dtype: real, default: 602e6}
- {id: rate, label: Transmit Rate, dtype: real, default: samp_rate}
- {id: idle_time, label: Idle Time (s), dtype: real, default: '0.01'}
- {id: burst, label: Burst (s), dtype: real, default: '0.01'}
- {id: pfa, label: False Alarms, dtype: real, default: '0.1'}
- {id: stale, label: Stale After (s), dtype: real, default: '0.02', hide: part}
- {id: latency, label: Transmit Latency (s), dtype: real, default: '0.02', hide: part}

inputs:
- {label: score, domain: stream, dtype: float}
- {label: in, domain: stream, dtype: complex}

outputs:
- {label: out, domain: stream, dtype: complex}
- {domain: message, id: state, optional: true}
- {domain: message, id: transmission, optional: true}

asserts:
- ${ 0 < pfa < 1 }
- ${ idle_time > 0 and stale > 0 and latency >= 0 }
- ${ burst * rate >= 1 }

templates:
  imports: from gnuradio import flcss
  make: flcss.transmit_gate(${frequency}, ${rate}, ${idle_time}, ${burst}, ${pfa}, ${stale}, ${latency})
  callbacks:
  - set_frequency(${frequency})

documentation: |-
  Listen before talk. The gate starts closed, and opens after an unbroken Idle Time on its Frequency. It closes on busy, on unknown, and when the newest decision is older than Stale After by the host's clock. Samples wait while it is closed; none is dropped.

  Each opening lets one burst through, of at most Burst seconds at the Transmit Rate, or up to a tx_eob tag. Then it listens again.
  False Alarms: a window is busy if its score is one that noise exceeds this often.
  Transmit Latency: the longest that samples take from here to the antenna.

  score: from a Sensing Node, a Trust Fusion or a Report Source. It must carry rx_freq, and rx_time as Unix time: set the USRP Source's Sync to PC Clock.
  in: the samples to send.
  out: for a USRP Sink, with tx_sob and tx_eob around each burst.
  state: a dictionary with "state" (open or closed), "reason" and "time", at each change.
  transmission: "start" and "stop" of each burst. Connect it to every Sensing Node that can hear this radio.

file_format: 1
