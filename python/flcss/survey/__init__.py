# SPDX-License-Identifier: GPL-3.0-or-later
"""One verdict for each channel and dwell."""
