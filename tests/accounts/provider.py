"""An OpenID Connect provider on loopback, which holds a client to its secret and to PKCE, and can misbehave."""

import base64
import hashlib
import json
import secrets
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import ECKey, KeySet

CLIENT, SECRET = "simulacra", "s3cr3t"


def new_key():
    return ECKey.generate_key("P-256", {"kid": "only"})


class Provider(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.key, self.codes = f"http://127.0.0.1:{self.server_port}", new_key(), {}
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def sign_in(self, address, claims, *, key=None, back=None):
        """Stands for its sign-in page. Gives the address that it sends the browser back to."""
        asked, now, code = dict(parse_qsl(urlsplit(address).query)), int(time.time()), secrets.token_hex()
        usual = {"iss": self.url, "aud": asked["client_id"], "nonce": asked["nonce"], "iat": now, "exp": now + 60}
        token = jwt.encode({"alg": "ES256", "kid": "only"}, usual | claims, key or self.key)
        self.codes[code] = asked["code_challenge"], token
        return f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state'], **(back or {})})}"


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = self.server.url
        about = {"issuer": url, "jwks_uri": f"{url}/keys", "id_token_signing_alg_values_supported": ["ES256"]}
        about |= {"authorization_endpoint": f"{url}/authorize", "token_endpoint": f"{url}/token"}
        self._send(KeySet([self.server.key]).as_dict(private=False) if self.path == "/keys" else about)

    def do_POST(self):
        sent = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        challenge, token = self.server.codes.pop(sent["code"], (None, None))
        proof = base64.urlsafe_b64encode(hashlib.sha256(sent["code_verifier"].encode()).digest()).decode().rstrip("=")
        is_client = base64.b64decode(self.headers["Authorization"].split()[1]).decode() == f"{CLIENT}:{SECRET}"
        if is_client and proof == challenge:
            self._send({"access_token": "unused", "token_type": "Bearer", "id_token": token})
        else:
            self._send({"error": "invalid_grant"}, 400)

    def _send(self, document, status=200):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(document).encode())

    def log_message(self, *arguments):
        pass
