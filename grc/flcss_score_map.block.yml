id: flcss_score_map
label: Score Map
category: '[Spectrum Sensing]'
flags: [python]

parameters:
- {id: calibration, label: Calibration, dtype: file_open}
- {id: model, label: Model, dtype: file_open, default: glrt}

inputs:
- {domain: stream, dtype: float}

outputs:
- {label: score, domain: stream, dtype: float}

asserts:
- ${ len(model) > 0 }

templates:
  imports: from gnuradio import flcss
  make: flcss.score_map(${calibration}, ${model})

documentation: |-
  Turns the output of Classical Detector or ONNX Inference into a score that is standard normal while the channel is idle, and so can be fused.

  Calibration: the file from "flcss calibrate", with the window and channels of the Covariance block.
  Model: the statistic's name, such as glrt, or the ONNX file that runs before this block.

  In and out: one float a window. NaN and tags pass through.
  This block never sees the samples' power. Sensing Node does, and so also catches dead inputs and strong signals that the model is blind to.

file_format: 1
