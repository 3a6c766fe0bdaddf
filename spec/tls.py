"""The certificate authorities that the client and every check trust."""

import os
import ssl
from pathlib import Path

from sessiontck.spec.errors import InvalidInput


def create_tls_context() -> ssl.SSLContext:
    """OpenSSL's defaults, which follow SSL_CERT_FILE and SSL_CERT_DIR, and REQUESTS_CA_BUNDLE."""
    context = ssl.create_default_context()
    if bundle := os.environ.get("REQUESTS_CA_BUNDLE"):
        try:
            context.load_verify_locations(
                **{"capath" if Path(bundle).is_dir() else "cafile": bundle}
            )
        except OSError as error:
            raise InvalidInput(f"cannot load REQUESTS_CA_BUNDLE={bundle}: {error}") from None
    return context
