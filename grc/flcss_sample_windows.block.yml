id: flcss_sample_windows
label: Sample Windows
category: '[Spectrum Sensing]'
flags: [python]

parameters:
- {id: channels, label: Channels, dtype: int, default: '1'}
- {id: window, label: Window (samples), dtype: int, default: '1000'}
- {id: rate, label: Sample Rate, dtype: real, default: '0', hide: part}
- {id: settling, label: Settling (s), dtype: real, default: '0', hide: part}

inputs:
- {domain: stream, dtype: complex, multiplicity: '${ channels }'}

outputs:
- {label: samples, domain: stream, dtype: complex, vlen: '${ channels * window }'}
- {label: mean, domain: stream, dtype: complex, vlen: '${ channels }', optional: true}

asserts:
- ${ channels >= 1 and 1 <= channels * window <= 65536 }
- ${ rate >= 0 and settling >= 0 }

templates:
  imports: from gnuradio import flcss
  make: flcss.sample_windows(${channels}, ${window}, ${rate}, ${settling})

documentation: |-
  The samples of each window as one vector, for features that the covariance cannot give. Unlike Stream to Vector, it never joins samples across a gap or a retune.

  Sample Rate: samples a second until an rx_rate tag says otherwise; 0 if not known.
  Settling: windows that start this soon after a retune are NaN.

  In: one complex stream a channel.
  samples: one vector a window, of one channel after another.
  mean: each channel's mean.
  Gaps, retunes and tags are treated as by Covariance.

file_format: 1
