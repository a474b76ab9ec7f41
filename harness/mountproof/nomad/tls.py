"""A certificate authority that lasts for one cluster."""

import datetime
import ipaddress
import ssl
import tempfile

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

_PEM = serialization.Encoding.PEM


def _name(text: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, text)])


class Authority:
    def __init__(self) -> None:
        self._key = ec.generate_private_key(ec.SECP256R1())
        usage = x509.KeyUsage(False, False, False, False, False, True, True, False, False)  # signs certificates
        builder = self._builder("mountproof", self._key).add_extension(x509.BasicConstraints(True, 0), critical=True)
        self.certificate = builder.add_extension(usage, True).sign(self._key, hashes.SHA256()).public_bytes(_PEM)

    def _builder(self, subject: str, key: ec.EllipticCurvePrivateKey) -> x509.CertificateBuilder:
        # The validity is generous at both ends, since the hosts' clock may not be this machine's.
        now, margin = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=365)
        return (
            x509.CertificateBuilder(
                _name("mountproof"),
                _name(subject),
                key.public_key(),
                x509.random_serial_number(),
                now - margin,
                now + margin,
            )
            .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), False)
            .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key()), False)
        )

    def files(self, role: str, region: str, address: str) -> dict[str, bytes]:
        """Issue one agent's certificate, and return the files that the agent needs, by name."""
        key, subject = ec.generate_private_key(ec.SECP256R1()), f"{role}.{region}.nomad"
        names: list[x509.GeneralName] = [x509.DNSName(subject), x509.DNSName("localhost")]
        names += [x509.IPAddress(ipaddress.ip_address(each)) for each in ("127.0.0.1", address)]
        certificate = (
            self._builder(subject, key)
            .add_extension(x509.SubjectAlternativeName(names), False)
            .add_extension(
                x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH, ExtendedKeyUsageOID.CLIENT_AUTH]), False
            )
            .sign(self._key, hashes.SHA256())
        )
        return {
            "ca.pem": self.certificate,
            "cert.pem": certificate.public_bytes(_PEM),
            "key.pem": key.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()),
        }

    def server_context(self) -> ssl.SSLContext:
        """Return a context with which this machine's loopback can stand in for an agent."""
        context, files = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), self.files("client", "global", "127.0.0.1")
        with tempfile.NamedTemporaryFile(prefix="mountproof-") as file:  # Python loads a key only from a file.
            file.write(files["cert.pem"] + files["key.pem"])
            file.flush()
            context.load_cert_chain(file.name)
        return context

    def client_context(self) -> ssl.SSLContext:
        return ssl.create_default_context(cadata=self.certificate.decode())
