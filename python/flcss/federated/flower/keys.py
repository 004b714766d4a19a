# SPDX-License-Identifier: GPL-3.0-or-later
"""The server's certificate and the nodes' keys, in one folder for each host."""

import ipaddress
import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    PublicFormat,
    load_pem_public_key,
)

from ...errors import InputError

CERTIFICATE, SERVER_KEY, NODE_KEY = "server.pem", "server.key", "node.key"
LIFETIME = timedelta(days=3650)


def make_keys(folder: Path, hosts: Sequence[str], nodes: Sequence[str]) -> None:
    """Makes folder/server, unless it exists, and folder/NODE for each new node."""
    server = folder / "server"
    for index, node in enumerate(nodes):
        if not re.fullmatch(r"\w[\w-]{0,63}", node, re.ASCII) or node == "server":
            raise InputError(f"{node!r} cannot name a node; use letters, digits, - and _.")
        if node in nodes[:index] or (folder / node).exists() or (server / f"{node}.pub").exists():
            raise InputError(f"{folder} has keys for {node} already; choose another name.")
    if not server.exists():
        key = ec.generate_private_key(ec.SECP384R1())
        certificate = _certify(key, ["127.0.0.1", "localhost", *hosts])
        _write_secret(server / SERVER_KEY, key, PrivateFormat.PKCS8)
        (server / CERTIFICATE).write_bytes(certificate)
    elif hosts:
        raise InputError(f"{server} has its certificate already; leave out --host to add nodes.")
    certificate = (server / CERTIFICATE).read_bytes()
    for node in nodes:
        key = ec.generate_private_key(ec.SECP384R1())
        _write_secret(folder / node / NODE_KEY, key, PrivateFormat.OpenSSH)
        (folder / node / CERTIFICATE).write_bytes(certificate)
        (server / f"{node}.pub").write_bytes(_pem(key.public_key()))


def node_keys(folder: Path) -> dict[str, bytes]:
    """The public keys in the server's folder, by node, in the exact form that Flower compares."""
    keys: dict[str, bytes] = {}
    for path in sorted(folder.glob("*.pub")):
        try:
            key = load_pem_public_key(path.read_bytes())
        except ValueError:
            key = None
        if not isinstance(key, ec.EllipticCurvePublicKey) or _pem(key) in keys.values():
            raise InputError(f"{path} is damaged, or a copy of another node's key; remove it.")
        keys[path.stem] = _pem(key)
    if not keys:
        raise InputError(f"{folder} holds no node's key; add nodes with `flcss federate keys`.")
    return keys


def require(folder: Path, secret: str) -> None:
    for name in (secret, CERTIFICATE):
        if not (folder / name).is_file():
            raise InputError(
                f"{folder} has no {name}; give --keys this host's folder from "
                "`flcss federate keys`."
            )


def _pem(key: ec.EllipticCurvePublicKey) -> bytes:
    return key.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)


def _write_secret(path: Path, key: ec.EllipticCurvePrivateKey, form: PrivateFormat) -> None:
    path.parent.mkdir(mode=0o700, parents=True)
    path.touch(mode=0o600)
    path.write_bytes(key.private_bytes(Encoding.PEM, form, NoEncryption()))


def _certify(key: ec.EllipticCurvePrivateKey, hosts: Sequence[str]) -> bytes:
    """A self-signed certificate: nodes trust this one server and no authority."""
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "flcss federation")])
    now = datetime.now(UTC)
    return (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - timedelta(days=1))
        .not_valid_after(now + LIFETIME)
        .add_extension(x509.SubjectAlternativeName(map(_host_name, hosts)), critical=False)
        .sign(key, hashes.SHA384())
        .public_bytes(Encoding.PEM)
    )


def _host_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        if not re.fullmatch(r"[\w.-]+", host, re.ASCII):
            raise InputError(
                f"{host!r} is no host name or address; give it with no port."
            ) from None
        return x509.DNSName(host)
