"""The certificate with which the pages are served to phones."""

import ipaddress
import ssl
from datetime import UTC, datetime, timedelta
from pathlib import Path

import ifaddr
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from rollmark.atomic import replacing
from rollmark.errors import InputError
from rollmark.settings import Settings
from rollmark.settings.web import WebSettings
from rollmark.web.guard import host_names

FILE_NAME = "phones.pem"
VALID = timedelta(days=820)  # iPhones refuse more than 825 days
RENEW_BEFORE = timedelta(days=120)  # a kiosk may run for a whole term without a restart


def reachable_names(web: WebSettings) -> list[str]:
    """What a lecturer may type into a phone, the likeliest to work first."""
    addresses = [a for a in _addresses(web) if ":" not in a]
    return [*web.hosts, *addresses, *(n for n in host_names(web) if n.endswith(".local"))]


def certificate_files(settings: Settings) -> tuple[Path, Path | None]:
    """The site's own certificate and key, or else a self-signed pair in one file.

    That one is kept until it runs out, since each new one makes every phone warn again.
    """
    web = settings.web
    certificate = settings.home / (web.certificate or FILE_NAME)
    key = settings.home / web.private_key if web.private_key else None
    try:
        if not web.certificate and not (certificate.exists() and _lasts(certificate)):
            with replacing(certificate, private=True) as scratch:
                scratch.write_bytes(_self_signed(web))
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password=b"")
    except (OSError, ValueError) as error:
        raise InputError(
            f"{certificate} and its key cannot be used for TLS. They must be readable PEM files "
            f"that belong together, with no password ({error})."
        ) from error
    return certificate, key


def fingerprint(file: Path) -> str:
    """SHA-256, as a phone shows it when it asks whether to trust the certificate."""
    certificate = x509.load_pem_x509_certificate(file.read_bytes())
    return certificate.fingerprint(hashes.SHA256()).hex(" ").upper()


def _addresses(web: WebSettings) -> list[str]:
    if web.phone_address not in ("0.0.0.0", "::"):
        return [web.phone_address]
    found = (ip.ip for adapter in ifaddr.get_adapters() for ip in adapter.ips)
    return [ip for ip in found if isinstance(ip, str) and not ip.startswith("127.")]


def _lasts(file: Path) -> bool:
    certificate = x509.load_pem_x509_certificate(file.read_bytes())
    return certificate.not_valid_after_utc > datetime.now(UTC) + RENEW_BEFORE


def _self_signed(web: WebSettings) -> bytes:
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "Rollmark kiosk")])
    names: list[x509.GeneralName] = [x509.DNSName(n) for n in host_names(web) if n.isascii()]
    names += [x509.IPAddress(ipaddress.ip_address(address)) for address in _addresses(web)]
    start = datetime.now(UTC) - timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(start)
        .not_valid_after(start + VALID)
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return certificate.public_bytes(pem) + secret
