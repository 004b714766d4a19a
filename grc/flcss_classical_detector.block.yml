id: flcss_classical_detector
label: Classical Detector
category: '[Spectrum Sensing]'
flags: [python]

parameters:
- {id: channels, label: Channels, dtype: int, default: '4'}
- id: statistic
  label: Statistic
  dtype: enum
  default: glrt
  options: [energy, mme, dmm, eme, cav, cholesky, glrt]
  option_labels: [Energy, MME, DMM, EME, CAV, Cholesky, GLRT]

inputs:
- {domain: stream, dtype: complex, vlen: '${ channels ** 2 }'}

outputs:
- {domain: stream, dtype: float}

asserts:
- ${ 1 <= channels <= 64 }
- ${ channels > 1 or statistic == 'energy' }

templates:
  imports: from gnuradio import flcss
  make: flcss.classical_detector(${channels}, '${statistic}')

documentation: |-
  A textbook statistic of each covariance matrix. A larger one means busier. For a calibrated score, which can be fused, name the statistic as the model of a Sensing Node.

  Energy: the mean power of the channels.
  MME: the largest eigenvalue over the smallest.
  DMM: the largest eigenvalue less the smallest.
  EME: the mean power over the smallest eigenvalue.
  CAV: the sum of all magnitudes over that of the diagonal.
  Cholesky: the sum of the factor's squares over that of its diagonal.
  GLRT: the largest eigenvalue over the mean power.

  In: one row-major covariance matrix a window, from Covariance.
  Out: one float a window: a power for Energy and DMM, else a ratio. A matrix that is zero or not finite gives NaN.
  Tags pass through. A run of matrices with no power gets a "reason" tag.

file_format: 1
