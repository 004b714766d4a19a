title: gr-flcss
version: 0.1.0
brief: Cooperative spectrum sensing
tags:
  - sdr
  - spectrum sensing
  - cognitive radio
  - federated learning
author:
  - The gr-flcss authors
copyright_owner:
  - The gr-flcss authors
license: GPL-3.0-or-later
gr_supported_version:
  - "3.10"
description: |-
  Tells a radio whether a channel is in use. Each node scores short windows of samples from one or
  more antennas, and a fusion centre weighs the nodes by trust and decides. Nodes can train one
  model together without sharing their samples.
file_format: 1
