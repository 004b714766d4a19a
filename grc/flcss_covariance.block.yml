id: flcss_covariance
label: Covariance
category: '[Spectrum Sensing]'
flags: [python]

parameters:
- {id: channels, label: Channels, dtype: int, default: '4'}
- {id: window, label: Window (samples), dtype: int, default: '1000'}
- {id: remove_mean, label: Remove Mean, dtype: bool, default: 'True', options: ['True', 'False'], hide: part}
- {id: bands, label: Sub-bands, dtype: int, default: '1', hide: part}
- {id: rate, label: Sample Rate, dtype: real, default: '0', hide: part}
- {id: settling, label: Settling (s), dtype: real, default: '0', hide: part}

inputs:
- {domain: stream, dtype: complex, multiplicity: '${ channels }'}

outputs:
- {label: cov, domain: stream, dtype: complex, vlen: '${ bands * channels ** 2 }'}
- {label: mean, domain: stream, dtype: complex, vlen: '${ channels }', optional: true}

asserts:
- ${ 1 <= channels <= 64 }
- ${ 16 <= window <= 2 ** 24 }
- ${ bands in (1, 2, 4, 8, 16, 32, 64) and 2 * bands <= window }
- ${ rate >= 0 and settling >= 0 }

templates:
  imports: from gnuradio import flcss
  make: flcss.covariance(${channels}, ${window}, ${remove_mean}, ${bands}, ${rate}, ${settling})

documentation: |-
  The sample covariance of each window: element [i][j] is the mean of x_i conj(x_j).

  Remove Mean: takes each channel's mean over the window (its DC) out first.
  Sub-bands: one matrix for each bin of an FFT of this length, in the FFT's order. Their mean is the covariance.
  Sample Rate: samples a second until an rx_rate tag says otherwise; 0 if not known.
  Settling: windows that start this soon after a retune are NaN.

  In: one complex stream a channel. The first one's rx_time, rx_rate and rx_freq tags are read.
  cov: one vector a window, of row-major matrices.
  mean: each channel's mean.
  No window spans a gap or a retune: the one that is cut short is NaN, with a "reason" tag. The first window, and each after a break, carries rx_time, rx_rate (windows a second), rx_freq, first_sample and window.

file_format: 1
