id: flcss_wigner_ville
label: Wigner-Ville
category: '[Spectrum Sensing]'
flags: [python]

parameters:
- {id: channels, label: Channels, dtype: int, default: '1'}
- {id: window, label: Window (samples), dtype: int, default: '1000'}
- {id: size, label: Image Side, dtype: int, default: '32'}
- {id: remove_mean, label: Remove Mean, dtype: bool, default: 'True', options: ['True', 'False'], hide: part}
- {id: rate, label: Sample Rate, dtype: real, default: '0', hide: part}
- {id: settling, label: Settling (s), dtype: real, default: '0', hide: part}

inputs:
- {domain: stream, dtype: complex, multiplicity: '${ channels }'}

outputs:
- {label: image, domain: stream, dtype: float, vlen: '${ size ** 2 }'}
- {label: mean, domain: stream, dtype: complex, vlen: '${ channels }', optional: true}

asserts:
- ${ size in range(32, 257, 32) }
- ${ channels >= 1 and size <= window and channels * window <= 65536 }
- ${ rate >= 0 and settling >= 0 }

templates:
  imports: from gnuradio import flcss
  make: flcss.wigner_ville(${channels}, ${window}, ${size}, ${remove_mean}, ${rate}, ${settling})

documentation: |-
  The Wigner-Ville distribution of each window, smoothed to a square image. To detect with an AMFE-CNN, name it in a Sensing Node, which draws these images and flattens the receiver's noise in them.

  Remove Mean: takes each channel's mean over the window (its DC) out first.
  Sample Rate: samples a second until an rx_rate tag says otherwise; 0 if not known.
  Settling: windows that start this soon after a retune are NaN.

  In: one complex stream a channel.
  image: one row-major image a window, averaged over the channels. Rows are time; columns are frequency, from -1/2 cycle a sample upwards. The mean of a row is the power at that time.
  mean: each channel's mean.
  Gaps, retunes and tags are treated as by Covariance.

file_format: 1
