id: flcss_log_scale
label: Log Scale
category: '[Spectrum Sensing]'
flags: [python]

parameters:
- {id: channels, label: Channels, dtype: int, default: '16'}
- {id: factor, label: Factor, dtype: float, default: '3.0', hide: part}

inputs:
- {domain: stream, dtype: complex, vlen: '${ channels ** 2 }'}

outputs:
- {domain: stream, dtype: float, vlen: '${ channels ** 2 }'}

asserts:
- ${ 2 <= channels <= 64 }
- ${ 1e-6 <= factor <= 1e6 }

templates:
  imports: from gnuradio import flcss
  make: flcss.log_scale(${channels}, ${factor})

documentation: |-
  The input of the FL-CSS network, from the kernel that training uses. The paper's formula is lost, so this is a reconstruction: with x = |R| over the mean of |R| off the diagonal, log(factor + x) - log(factor), divided by its largest entry.

  In: one row-major covariance matrix a window, from Covariance.
  Out: as many floats, from 0 to 1, for ONNX Inference. A matrix that is zero or not finite gives NaN.
  Factor: the paper's is 3, and a model works only with the one it was trained on.
  Tags pass through. A run of matrices with no power gets a "reason" tag.

file_format: 1
