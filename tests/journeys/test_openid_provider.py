"""Single sign-on against npm's oidc-provider, under a private authority. `.ci/run` installs it."""

import json
import ssl
import subprocess
from pathlib import Path

import httpx
import pytest

from tests.support.servers import free_port

FOLDER = Path(__file__).with_name("openid_provider")
LEADS = "CN=Leads\\, ML,OU=Groups,DC=example,DC=org"
NAME = "o'on-call+ml@example.org"
PEOPLE = {
    "lead": {"preferred_username": NAME, "groups": [LEADS]},
    "outsider": {"preferred_username": "outsider", "groups": ["DC=example"]},
    "ungrouped": {"preferred_username": "ungrouped"},
}
CERTIFICATE = (
    "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out certificate.pem "
    "-subj /CN=provider -addext subjectAltName=IP:127.0.0.1"
)


@pytest.fixture
def console(idle_console, tmp_path):
    if not (FOLDER / "node_modules").exists():
        pytest.skip(f"needs `npm install --no-package-lock --prefix {FOLDER}`")
    subprocess.run(CERTIFICATE.split(), cwd=tmp_path, check=True, capture_output=True)
    port = free_port()
    idle_console.env.pop("REQUESTS_CA_BUNDLE", None)
    idle_console.env.pop("CURL_CA_BUNDLE", None)
    idle_console.env |= {
        "SSL_CERT_FILE": str(tmp_path / "certificate.pem"),
        "HYDRA_OIDC_ISSUER": f"https://127.0.0.1:{port}",
        "HYDRA_OIDC_CLIENT_ID": "console",
        "HYDRA_OIDC_CLIENT_SECRET": "for-this-test",
        "HYDRA_OIDC_ADMIN_GROUPS": f"CN=SRE,DC=example,DC=org; {LEADS}",
    }
    console = idle_console.start()
    client = {
        "client_id": "console",
        "client_secret": "for-this-test",
        "redirect_uris": [f"{console.url}/sso/callback"],
    }
    setup = json.dumps({"port": port, "client": client, "people": PEOPLE})
    command = ["node", FOLDER / "serve.mjs", setup]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as provider:
        try:
            assert "ready\n" in provider.stdout
            yield console
        finally:
            provider.kill()


@pytest.mark.needs("node", "openssl")
def test_people_sign_in_by_their_ldap_groups(console):
    def sign_in(subject):
        trusted = ssl.create_default_context(cafile=console.env["SSL_CERT_FILE"])
        with httpx.Client(
            verify=trusted, follow_redirects=True, trust_env=False, timeout=60
        ) as web:
            page = web.get(f"{console.url}/sso/start", params={"next": f"/settings/people/{NAME}"})
            page = web.post(page.url, data={"prompt": "login", "login": subject, "password": "any"})
            return web.post(page.url, data={"prompt": "consent"})

    page = sign_in("lead")

    assert (page.status_code, page.url.path) == (200, f"/settings/people/{NAME}")
    assert "none of the groups" in sign_in("outsider").text
    assert "your role is unknown" in sign_in("ungrouped").text
