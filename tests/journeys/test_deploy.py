"""The settings in `deploy/`, and the console behind its nginx with TLS."""

import re
import socket
import ssl
import subprocess
from pathlib import Path

import httpx
import pytest

from tests.support import servers

DEPLOY = Path(__file__).parents[2] / "deploy"


class Nginx(servers.Server):
    """`deploy/nginx.conf`, with its ports and paths moved to those of a test."""

    def __init__(self, console):
        super().__init__()
        self.url = f"https://127.0.0.1:{self.port}"
        self.certificate = self.folder / "certificate.pem"
        request = "openssl req -x509 -newkey ed25519 -nodes -keyout key.pem -out certificate.pem"
        names = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
        subprocess.run([*request.split(), *names], cwd=self.folder, check=True, capture_output=True)
        site = (DEPLOY / "nginx.conf").read_text()
        site = site.replace("http://127.0.0.1:8000", console.url)
        site = site.replace("listen 443", f"listen 127.0.0.1:{self.port}")
        site = re.sub("/etc/ssl/hydra|/var/log/nginx", str(self.folder), site)
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        scratch = " ".join(f"{kind}_temp_path {kind};" for kind in kinds)
        (self.folder / "nginx.conf").write_text(
            "daemon off; master_process off; pid nginx.pid; events {}\n"
            f"http {{ access_log off; {scratch}\n{site} }}"
        )

    def command(self):
        return [servers.find_program("nginx"), "-e", "stderr", "-p", ".", "-c", "nginx.conf"]

    def answers(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def browser(self, address):
        trust = ssl.create_default_context(cafile=self.certificate)
        transport = httpx.HTTPTransport(verify=trust, local_address=address)
        return httpx.Client(base_url=self.url, transport=transport, timeout=120, trust_env=False)


def test_the_sample_settings_pass_djangos_deployment_checks(bare_console):
    sample = (DEPLOY / "systemd" / "hydra-console.env").read_text()
    settings = dict(re.findall(r"^(HYDRA_\w+)=(.*)", sample, re.MULTILINE))
    del settings["HYDRA_HOME"], settings["HYDRA_KEYS"]
    bare_console.env |= settings

    done = bare_console.run("check", "--deploy", "--fail-level", "WARNING")

    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout == "System check identified no issues (1 silenced).\n"


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"HYDRA_TRUSTED_PROXIES": "*"}, "HYDRA_TRUSTED_PROXIES"),
        ({"HYDRA_OIDC_ISSUER": "http://sso.example.org"}, "Expected an https://"),
        ({"HYDRA_OIDC_ISSUER": "https://sso.example.org"}, "HYDRA_OIDC_CLIENT_ID"),
        (
            {
                "HYDRA_OIDC_ISSUER": "https://sso.example.org",
                "HYDRA_OIDC_CLIENT_ID": "console",
                "HYDRA_OIDC_CLIENT_SECRET": "made-up",
            },
            "would admit nobody",
        ),
    ],
)
def test_an_unsafe_or_partial_setting_gets_one_line(bare_console, settings, named):
    bare_console.env |= settings

    done = bare_console.run("check")

    assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
    assert named in done.stderr


@pytest.mark.needs("nginx", "openssl")
def test_behind_the_proxy_its_word_is_believed_and_no_one_elses(idle_console):
    proxy = Nginx(idle_console).start()
    idle_console.env |= {"HYDRA_BASE_URL": proxy.url, "HYDRA_TRUSTED_PROXIES": "127.0.0.1"}
    console = idle_console.start()

    def guess(browser, **headers):
        browser.get("/sign-in")
        form = {"username": "admin", "password": "a guess"}
        headers |= {"Origin": proxy.url, "X-CSRFToken": browser.cookies["hydra_csrf"]}
        return browser.post("/sign-in", data=form, headers=headers).status_code

    with proxy.browser("127.0.0.2") as first, proxy.browser("127.0.0.3") as second:
        page = first.get(console.sign_in_link)
        assert page.headers["Strict-Transport-Security"] == "max-age=31536000; includeSubDomains"
        assert "Secure" in page.headers["Set-Cookie"]
        # One visitor's wrong passwords lock out that visitor, and not all who share the proxy.
        assert [guess(first) for _ in range(5)] == [200] * 4 + [429]
        assert guess(first, **{"X-Forwarded-For": "127.0.0.9"}) == 429
        assert guess(second) == 200
    proxy.stop()
    log = (proxy.folder / "hydra.log").read_text()
    assert f'"/join/[hidden]" 200 {page.headers["X-Request-ID"]}' in log

    forwarded = {"X-Forwarded-For": "127.0.0.9", "X-Forwarded-Proto": "https"}
    transport = httpx.HTTPTransport(local_address="127.0.0.4")
    with httpx.Client(base_url=console.url, transport=transport, trust_env=False) as direct:
        answer = direct.get("/sign-in", headers=forwarded, timeout=120)
        assert answer.headers["Location"] == f"{proxy.url}/sign-in"
        assert direct.get("/readyz", headers={"Host": "pod-1"}, timeout=120).status_code == 200
