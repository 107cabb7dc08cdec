import pytest

from hydra_console.server import lanes


@pytest.mark.parametrize(
    ("line", "token", "size", "lane"),
    [
        ("POST /api/v1/halt/", "hydra_p_x", 20, lanes.HALTS),
        ("POST /halt/begin", "", 20, lanes.HALTS),
        ("POST /api/v1/halt", "hydra_a_x", 20, lanes.AGENTS),
        ("GET /api/v1/halt", "hydra_p_x", 0, lanes.PEOPLE),
        ("GET /sign-in", "", 0, lanes.PEOPLE),
        ("POST /sign-in", "", 20, lanes.SIGN_INS),
        ("POST /api/v1/actions", "hydra_a_x", 60_000, lanes.LONG_BODIES),
        ("POST /api/v1/actions", "hydra_a_x", 400_000, lanes.COSTLY),
        ("GET /api/v1/schema", "", 0, lanes.COSTLY),
        ("GET /healthz", "", 0, lanes.LIVENESS),
        ("GET /readyz", "", 0, lanes.READINESS),
    ],
)
def test_each_kind_of_caller_has_its_own_threads(line, token, size, lane):
    method, path = line.split()
    environ = {"REQUEST_METHOD": method, "PATH_INFO": path, "HTTP_AUTHORIZATION": f"Bearer {token}"}

    assert lanes.choose(environ, size=size, is_large=size > 65536) is lane
