# SPDX-License-Identifier: GPL-3.0-or-later
"""Radios, recordings, decision files and node reports."""
