# SPDX-License-Identifier: GPL-3.0-or-later
"""TTAFL: moving nodes, roadside units and a server, in simulated time with real training."""
