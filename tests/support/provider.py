"""A strict OpenID provider on loopback: the code flow with PKCE, and RS256 tokens."""

import json
import secrets
import threading
import time
from base64 import b64encode, urlsafe_b64encode
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import httpx
import pytest
from joserfc import jwt
from joserfc.jwk import RSAKey

KEY = RSAKey.generate_key(2048, {"kid": "key-1"})
PAGE = """<!doctype html><link rel="icon" href="data:,"><form method="post">
<label>Subject <input name="sub"></label><button>Authorize</button></form>"""


class Provider(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = self.issuer = f"http://127.0.0.1:{self.server_port}"
        self.client_id, self.secret = "console", secrets.token_hex()
        self.people = {}  # each subject's claims
        self.grants = {}
        self.published = {"keys": [KEY.as_dict(private=False)]}
        # A test changes these to make the provider misbehave.
        self.key, self.in_id_token, self.in_userinfo, self.withheld = KEY, {}, {}, ()

    def authorize(self, address, subject):
        """Where the browser is sent back to, once this subject has signed in at `address`."""
        return httpx.post(address, data={"sub": subject}, trust_env=False).headers["Location"]

    def metadata(self):
        endpoints = {
            f"{name}_endpoint": f"{self.url}/{name}"
            for name in ("authorization", "token", "userinfo")
        }
        return {"issuer": self.issuer, "jwks_uri": f"{self.url}/keys", **endpoints}

    def grant(self, asked, subject):
        assert (asked["client_id"], asked["response_type"]) == (self.client_id, "code")
        code = secrets.token_hex()
        self.grants[code] = {**asked, "sub": subject}
        answer = {"code": code} if subject in self.people else {"error": "access_denied"}
        return f"{asked['redirect_uri']}?{urlencode({**answer, 'state': asked['state']})}"

    def redeem(self, form, authorization):
        basic = b64encode(f"{self.client_id}:{self.secret}".encode()).decode()
        if authorization != f"Basic {basic}":
            return 401, {"error": "invalid_client"}
        grant = self.grants.pop(form["code"])
        challenge = urlsafe_b64encode(sha256(form["code_verifier"].encode()).digest()).rstrip(b"=")
        assert challenge.decode() == grant["code_challenge"]
        assert form["redirect_uri"] == grant["redirect_uri"]
        now = int(time.time())
        claims = {
            "iss": self.url,
            "aud": self.client_id,
            "iat": now,
            "exp": now + 300,
            "sub": grant["sub"],
            "nonce": grant["nonce"],
            **self.people[grant["sub"]],
            **self.in_id_token,
        }
        signed = jwt.encode({"alg": "RS256", "kid": "key-1"}, self.without(claims), self.key)
        tokens = {"id_token": signed, "access_token": grant["sub"], "token_type": "Bearer"}
        return 200, self.without(tokens)

    def userinfo(self, authorization):
        subject = authorization.removeprefix("Bearer ")
        return {"sub": subject, **self.people[subject], **self.in_userinfo}

    def without(self, fields):
        return {name: value for name, value in fields.items() if name not in self.withheld}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        match urlsplit(self.path).path:
            case "/.well-known/openid-configuration":
                self.answer(200, self.server.metadata())
            case "/keys":
                self.answer(200, self.server.published)
            case "/userinfo":
                self.answer(200, self.server.userinfo(self.headers["Authorization"]))
            case "/authorization":
                self.answer(200, PAGE)
            case _:
                self.answer(404, "")

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        if self.path == "/token":
            self.answer(*self.server.redeem(form, self.headers["Authorization"]))
        else:
            asked = dict(parse_qsl(urlsplit(self.path).query))
            self.answer(303, "", Location=self.server.grant(asked, form["sub"]))

    def answer(self, status, body, **headers):
        is_page = isinstance(body, str)
        self.send_response(status)
        self.send_header("Content-Type", "text/html" if is_page else "application/json")
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write((body if is_page else json.dumps(body)).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def provider():
    with Provider() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
