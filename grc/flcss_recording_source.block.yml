# SPDX-License-Identifier: GPL-3.0-or-later
id: flcss_recording_source
label: Recording Source
category: '[Spectrum Sensing]'
flags: [python]

parameters:
- id: path
  label: File
  dtype: file_open
- id: more_paths
  label: Other Channels' Files
  dtype: raw
  default: '[]'
  hide: part
- id: channels
  label: Channels
  dtype: int
  default: '1'
- id: datatype
  label: Raw Datatype
  dtype: enum
  options: ['None', '"cf32"', '"ci16"', '"ci8"', '"cu8"']
  option_labels: [From the file, cf32, ci16, ci8, cu8]
  hide: part
- id: rate
  label: Sample Rate
  dtype: real
  default: '0'
  hide: ${ 'none' if rate else 'part' }
- id: frequency
  label: Frequency
  dtype: real
  default: '0'
  hide: ${ 'none' if frequency else 'part' }
- id: start
  label: Start
  dtype: int
  default: '0'
  hide: ${ 'none' if start else 'part' }
- id: count
  label: Count
  dtype: int
  default: '0'
  hide: ${ 'none' if count else 'part' }

outputs:
- domain: stream
  dtype: complex
  multiplicity: ${ channels }

asserts:
- ${ 1 <= channels <= 64 }
- ${ rate >= 0 }
- ${ start >= 0 }
- ${ count >= 0 }

templates:
  imports: from gnuradio import flcss
  make: |-
    flcss.recording_source(
        [${path}, *${more_paths}],
        channels=${channels},
        datatype=${datatype},
        rate=${rate} or None,
        frequency=${frequency} or None,
        start=${start},
        count=${count} or None,
    )

documentation: |-
  Streams a recording of any size once, as fast as it is taken: SigMF (a pair, an archive or a Collection), raw IQ, two-channel IQ WAV or NumPy .npy. Integers are scaled so that full scale is 1. Add a Throttle to watch it at its own pace.

  File, Other Channels' Files: one file, or one for each channel.
  Channels: the outputs. It must be the number that the files hold; for a raw file it says how many are interleaved.
  Raw Datatype: for a raw file whose extension does not tell it.
  Sample Rate (samples a second), Frequency (Hz): for files that do not say them; 0 leaves them to the file.
  Start, Count: samples to skip and to give; a Count of 0 gives the rest.

  Tags, on every output, at the start and at each capture, where known: rx_time, rx_rate and rx_freq, as a USRP Source gives them. A capture with no time of its own also has `gap`. With a Start, the first sample has `first_sample`, its index in the file.

file_format: 1
