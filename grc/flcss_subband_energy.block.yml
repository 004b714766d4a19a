id: flcss_subband_energy
label: Sub-band Energy
category: '[Spectrum Sensing]'
flags: [python]

parameters:
- {id: subbands, label: Sub-bands, dtype: int, default: '32'}
- {id: window, label: Window (samples), dtype: int, default: '1000'}
- {id: rate, label: Sample Rate, dtype: real, default: '0', hide: part}
- {id: settling, label: Settling (s), dtype: real, default: '0', hide: part}

inputs:
- {domain: stream, dtype: complex}

outputs:
- {label: energy, domain: stream, dtype: float, vlen: '${ subbands }'}
- {label: mean, domain: stream, dtype: complex, optional: true}

asserts:
- ${ 2 <= subbands <= 256 }
- ${ 8 * subbands <= window <= 65536 }
- ${ rate >= 0 and settling >= 0 }

templates:
  imports: from gnuradio import flcss
  make: flcss.subband_energy(${subbands}, ${window}, ${rate}, ${settling})

documentation: |-
  The power in equal sub-bands of each window, from one FFT. White noise gives its own power in each.

  Window: at least 8 samples a sub-band. Lengths with small prime factors are fastest.
  Sample Rate: samples a second until an rx_rate tag says otherwise; 0 if not known.
  Settling: windows that start this soon after a retune are NaN.

  In: one complex stream. Its rx_time, rx_rate and rx_freq tags are read.
  energy: one vector a window, lowest frequency first, without the window's mean.
  mean: that mean, which is the DC.
  Gaps, retunes and the output's tags are as in the Covariance block.

file_format: 1
