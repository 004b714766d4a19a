# SPDX-License-Identifier: GPL-3.0-or-later
"""The one error that is the user's to fix."""


class InputError(ValueError):
    """A mistake in an argument or a file. Its message is one sentence: the cause and the fix."""
