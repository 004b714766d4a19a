id: flcss_sensing_node
label: Sensing Node
category: '[Spectrum Sensing]'
flags: [python]

parameters:
- {id: channels, label: Channels, dtype: int, default: '2'}
- {id: calibration, label: Calibration, dtype: file_open}
- {id: model, label: Model, dtype: file_open}
- {id: select, label: Select, dtype: string, hide: part}
- {id: rate, label: Sample Rate, dtype: real, default: '0', hide: part}
- {id: settling, label: Settling (s), dtype: real, default: '0.005', hide: part}
- {id: latency, label: Latency (s), dtype: real, default: '0.002', hide: part}
- {id: provider, label: Execution Provider, dtype: string, default: CPUExecutionProvider, hide: part}

inputs:
- {domain: stream, dtype: complex, multiplicity: '${ channels }'}
- {domain: message, id: model, optional: true}
- {domain: message, id: transmission, optional: true}

outputs:
- {label: score, domain: stream, dtype: float}

asserts:
- ${ 1 <= channels <= 64 }
- ${ rate >= 0 and settling >= 0 and 0 <= latency <= 1 }

templates:
  imports: from gnuradio import flcss
  make: flcss.sensing_node(${calibration}, ${model}, ${channels}, ${rate}, ${settling}, ${provider}, ${select}, ${latency})
  callbacks:
  - try_model(${model})

documentation: |-
  One receiver's whole chain, from samples to one score a window. The score is standard normal while the channel is idle, so it passes 1.28 in a tenth of the idle windows. NaN means unknown.

  Calibration: the file from "flcss calibrate", which also sets the window.
  Model: an ONNX file from "flcss train", a classical detector's name such as glrt, or empty for the built-in detector.
  Select: with a calibration made with --select, the channel to filter out of the band, such as 602M:6M or tv8:30. Windows are unknown while the radio is not tuned so that it lies where it did in the calibration. It may be empty if the calibration holds one channel.
  Sample Rate: checked against the calibration; 0 takes the calibration's.
  Settling: windows that start this soon after a retune are unknown.
  Latency: how long a window may wait for others to be scored with. Less takes more processor time.

  In: one complex stream a channel, at the gain of the calibration.
  score: carries rx_time, rx_rate (windows a second) and rx_freq at the start and after each break, and a "reason" tag where it turns NaN.
  model: a message with a file's name swaps the model, as does changing Model. It is calibrated anew, and no window is lost. A model that does not fit is refused in the log, and the old one stays.
  transmission: a dictionary with "start" and "stop" in Unix seconds, as a Transmit Gate sends it. The windows in that time are unknown, and teach the channel memory nothing.

file_format: 1
