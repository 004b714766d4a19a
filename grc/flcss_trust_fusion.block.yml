id: flcss_trust_fusion
label: Trust Fusion
category: '[Spectrum Sensing]'
flags: [python]

parameters:
- {id: nodes, label: Nodes, dtype: int, default: '3'}
- id: rule
  label: Rule
  dtype: enum
  default: evidence
  options: [evidence, belief, equal, and, or, k-of-n]
  option_labels: [Evidence, Belief accumulation, Equal weights, AND, OR, k of n]
- id: k
  label: k (0 for a majority)
  dtype: int
  default: '0'
  hide: ${ 'none' if rule == 'k-of-n' else 'all' }
- {id: pfa, label: False-alarm rate, dtype: real, default: '0.1'}
- {id: deadline, label: Deadline (s), dtype: real, default: '0'}
- {id: muted, label: Muted inputs, dtype: int_vector, default: '[]', hide: part}
- {id: weights, label: Starting weights, dtype: real_vector, default: '[]', hide: part}
- {id: slot, label: Shortest slot (s), dtype: real, default: '0', hide: part}
- {id: rate, label: Rate if untagged, dtype: real, default: '0', hide: part}

inputs:
- {domain: stream, dtype: float, multiplicity: '${ nodes }'}
- {domain: message, id: command, optional: true}

outputs:
- {label: score, domain: stream, dtype: float}
- {label: states, domain: stream, dtype: byte, optional: true}
- {label: trust, domain: stream, dtype: float, vlen: '${ nodes }', optional: true}
- {domain: message, id: state, optional: true}
- {domain: message, id: nodes, optional: true}

asserts:
- ${ 1 <= nodes <= 1024 }
- ${ 0 < pfa < 1 }
- ${ rule != 'k-of-n' or 0 <= k <= nodes }
- ${ len(weights) in (0, nodes) }
- ${ deadline >= 0 and slot >= 0 and rate >= 0 }

templates:
  imports: from gnuradio import flcss
  make: |-
    flcss.trust_fusion(${nodes}, '${rule}', ${pfa}, ${weights}, ${ k if rule == 'k-of-n' else 0 }, ${deadline}, ${slot}, ${rate})
    self.${id}.set_muted(${muted})
  callbacks:
  - set_muted(${muted})

documentation: |-
  Aligns the nodes' scores by time and frequency, weighs them by trust, and decides each slot. Idle needs reports that hold over half the trust.

  Deadline: with radios, the seconds that a slot waits for a node; try 0.1. With recordings leave it 0: the block then waits for every input that has not ended or been silent for ten seconds, so every run gives the same result.
  Muted inputs: their numbers, from 0. They have no say and no trust.
  Starting weights: one for each node, on any scale, or none.
  Shortest slot: ten times the error of the nodes' clocks. Slots are at least as long as the longest window.
  Rate if untagged: windows a second of inputs without an rx_rate tag. With 0 they are aligned by count.

  In: one score a window from each Sensing Node, with its rx_time, rx_rate and rx_freq tags.
  command: a dictionary with "mute" or "unmute" and an input's number, or with "label" (idle or busy), "start" and "stop" in seconds.
  score: standard normal when idle, NaN with a "reason" tag when unknown. Time and frequency tags stand at the start and at breaks.
  states: 0 idle, 1 busy, -1 unknown.
  trust: each node's share. GNU Radio needs states connected before this can be.
  state: a dictionary (state, item, time, frequency) at each change. False alarms are changes too, so its receiver must keep up with the windows.
  nodes: a dictionary (node, condition) when a node turns absent, always busy, contrary, dropped, muted or ok.

file_format: 1
