# SPDX-License-Identifier: GPL-3.0-or-later
"""The Python and hierarchical blocks."""
