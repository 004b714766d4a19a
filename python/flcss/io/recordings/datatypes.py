# SPDX-License-Identifier: GPL-3.0-or-later
"""The names of complex number types, in SigMF's spelling and in others."""

import re

import numpy as np

from ...errors import InputError

# As UHD, SoapySDR, GNU Radio and Universal Radio Hacker call them, in options and extensions.
ALIASES = {
    "fc64": "cf64",
    "double": "cf64",
    "fc32": "cf32",
    "float": "cf32",
    "cfile": "cf32",
    "complex": "cf32",
    "cs32": "ci32",
    "sc32": "ci32",
    "cs16": "ci16",
    "sc16": "ci16",
    "short": "ci16",
    "complex32s": "ci16",
    "complex32u": "cu16",
    "cs8": "ci8",
    "sc8": "ci8",
    "complex16s": "ci8",
    "complex16u": "cu8",
}
USUAL = "cf32, ci16, ci8 or cu8"


def component_of(datatype: str) -> np.dtype | None:
    """The type of I and of Q, if this names a complex datatype. Little-endian is the default."""
    name = datatype.lower()
    found = re.fullmatch(r"c(f32|f64|[iu](?:8|16|32))(_le|_be)?", ALIASES.get(name, name))
    if not found:
        return None
    order = ">" if found[2] == "_be" else "<"
    return np.dtype(f"{order}{found[1][0]}{int(found[1][1:]) // 8}")


def parse(datatype: str) -> np.dtype:
    if (component := component_of(datatype)) is None:
        raise InputError(f"{datatype!r} is not a complex datatype; give one such as {USUAL}.")
    return component


def name_of(component: np.dtype) -> str:
    """SigMF's name for pairs of this type."""
    order = {"<": "_le", ">": "_be", "|": ""}[component.str[0]]
    return f"c{component.kind}{8 * component.itemsize}{order}"
