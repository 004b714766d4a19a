# SPDX-License-Identifier: GPL-3.0-or-later
"""Networks, their training and their export to ONNX. Needs PyTorch."""
