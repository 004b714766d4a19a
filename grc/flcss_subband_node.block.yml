id: flcss_subband_node
label: Sub-band Node
category: '[Spectrum Sensing]'
flags: [python]

parameters:
- {id: calibration, label: Calibration, dtype: file_open}
- {id: subbands, label: Sub-bands, dtype: int, default: '32'}
- {id: rate, label: Sample Rate, dtype: real, default: '0', hide: part}
- {id: settling, label: Settling (s), dtype: real, default: '0.005', hide: part}

inputs:
- {domain: stream, dtype: complex}

outputs:
- {label: row, domain: stream, dtype: float, vlen: '${ subbands }'}

asserts:
- ${ 2 <= subbands <= 256 }
- ${ rate >= 0 and settling >= 0 }

templates:
  imports: from gnuradio import flcss
  make: flcss.subband_node(${calibration}, ${subbands}, ${rate}, ${settling})

documentation: |-
  One wideband receiver: scores each sub-band's energy against the calibrated noise, which takes out roll-off and the DC spike. Connect it to a Sub-band Detector, through Stack Rows if there are several nodes, or to a Report Sink.

  Calibration: the file from "flcss calibrate --subbands N", which also sets the window.
  Sub-bands, Sample Rate: checked against the calibration. A rate of 0 takes the calibration's.
  Settling: windows that start this soon after a retune are unknown.

  In: one complex stream, at the gain of the calibration.
  row: one vector a window, lowest frequency first, standard normal in noise. It carries rx_time, rx_rate (windows a second) and rx_freq at the start and after each break. An unknown window is all NaN, with a "reason" tag.

file_format: 1
