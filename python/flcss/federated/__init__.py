# SPDX-License-Identifier: GPL-3.0-or-later
"""Training one detector at several sites, which share model updates and never samples."""
