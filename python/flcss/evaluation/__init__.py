# SPDX-License-Identifier: GPL-3.0-or-later
"""How well detectors do, and how well any could."""
