# SPDX-License-Identifier: GPL-3.0-or-later
"""CURVE keys for a centre and its nodes.

A centre's folder holds centre.key, and NAME.pub for each node that may report. NAME.key goes to
that node, and holds its secret key and the centre's public one.
"""

import re
import struct
from collections.abc import Sequence
from pathlib import Path

import zmq
from zmq.utils import z85

from ..errors import InputError
from ..files import PathLike, refuse_existing
from . import documents

CENTRE = "centre"
PRIVATE = 0o600


def make_keys(folder: Path, nodes: Sequence[str], overwrite: bool = False) -> None:
    """Adds nodes to a centre's folder, and gives the centre a key unless it has one."""
    for name in nodes:
        if not re.fullmatch(r"\w[\w.-]{0,63}", name) or name.lower() == CENTRE:
            raise InputError(
                f"{name!r} cannot name a node; use up to 64 letters, digits, dots and dashes, "
                f"and not {CENTRE!r}."
            )
    folder.mkdir(0o700, parents=True, exist_ok=True)
    for name in nodes:
        refuse_existing(folder / f"{name}.pub", overwrite)
        refuse_existing(folder / f"{name}.key", overwrite)
    if not (path := folder / f"{CENTRE}.key").exists():
        documents.save(path, "centre-key", False, PRIVATE, secret=zmq.curve_keypair()[1].decode())
    centre = zmq.curve_public(centre_secret(folder)).decode()
    for name in dict.fromkeys(nodes):
        public, secret = (key.decode() for key in zmq.curve_keypair())
        path = folder / f"{name}.key"
        documents.save(path, "node-key", overwrite, PRIVATE, secret=secret, centre=centre)
        documents.save(path.with_suffix(".pub"), "public-key", overwrite, public=public)


def centre_secret(folder: PathLike) -> bytes:
    if not (path := Path(folder, f"{CENTRE}.key")).is_file():
        raise InputError(f"{folder} holds no {path.name}; make a folder with `flcss keys`.")
    with documents.opened(path, "centre-key") as saved:
        return _key(saved["secret"])


def node_names(folder: PathLike) -> dict[str, str]:
    """The name of each public key that may report."""
    names = {}
    for path in sorted(Path(folder).glob("*.pub")):
        with documents.opened(path, "public-key") as saved:
            names[_key(saved["public"]).decode()] = path.stem
    return names


def node_keys(path: PathLike) -> tuple[bytes, bytes]:
    """A node's secret key, and its centre's public one."""
    with documents.opened(path, "node-key") as saved:
        return _key(saved["secret"]), _key(saved["centre"])


def _key(text: str) -> bytes:
    try:
        if len(z85.decode(text)) != 32:
            raise ValueError
    except struct.error as error:
        raise ValueError from error
    return text.encode()
