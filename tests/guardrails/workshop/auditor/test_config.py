import pytest

from guardrails.workshop.auditor.config import Config, ConfigError, parse_config, read_config

SUITE = """
[[suites]]
name = "web"
test = ["sh", "run-tests.sh", "{junit}", "{coverage}"]
tests = ["**/*.test.ts"]
"""


def test_without_a_file_every_key_has_its_default(tmp_path):
    assert read_config(tmp_path) == Config()


def test_a_file_saved_on_windows_reads_like_a_clean_one():
    assert parse_config(SUITE.replace("\n", "\r\n").encode("utf-8-sig")) == parse_config(
        SUITE.encode()
    )


@pytest.mark.parametrize(
    ("keys", "owned", "not_owned"),
    [
        ('root = "./web/"', ["web/a.ts", "web/tool.py"], ["website/a.ts", "a.test.ts"]),
        ("", ["a.ts", "src/a.json"], ["app/views.py"]),
        ('paths = ["./assets/**"]', ["assets/a.ts", "b/a.test.ts"], ["app/assets/a.json"]),
    ],
)
def test_a_suite_owns_the_paths_below_its_root(keys, owned, not_owned):
    config = parse_config((SUITE + keys).encode())
    assert [path for path in owned + not_owned if config.in_a_suite(path)] == owned


def test_no_pattern_exempts_the_file_itself():
    config = parse_config(b'unchecked = ["locale/**", "*.toml"]')
    paths = ["locale/de/app.po", "a/b.toml", "app/locale/x.po", ".hydra.toml"]
    assert [path for path in paths if config.is_unchecked(path)] == paths[:2]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("uncheked = []", "unknown key 'uncheked'. Did you mean 'unchecked'"),
        ('unchecked = "docs"', "unchecked must be a list, not 'docs'"),
        ('unchecked = ["!"]', "not a pattern"),
        ("unchecked = [", "not TOML"),
        ("unchecked = []\nunchecked = []\n", "line 2"),
        ("[[suites]]\nname = 'web'", r"suites\[1\] lacks test"),
        (SUITE.replace('"{coverage}"', '"out"'), "'web' lacks {coverage}"),
        (SUITE + 'root = "../web"', "must be a relative path"),
        (SUITE + 'needs = ["/etc"]', "must be a relative path"),
        (SUITE + 'needs = [".git/config"]', "must be a relative path"),
        (SUITE + 'needs = [".env"]', "may hold secrets"),
        (SUITE + SUITE, "Two suites are named 'web'"),
        (SUITE.encode("utf-16"), "not UTF-8"),
        pytest.param("#" * 100_001, "100,000 bytes at most", id="long"),
    ],
)
def test_a_mistake_is_refused_with_its_cause(tmp_path, content, cause):
    content = content if isinstance(content, bytes) else content.encode()
    (tmp_path / ".hydra.toml").write_bytes(content)
    with pytest.raises(ConfigError, match=rf"base commit's \.hydra\.toml is refused.*{cause}"):
        read_config(tmp_path)


def test_a_link_is_not_followed(tmp_path):
    (tmp_path / "elsewhere").write_text("unchecked = []")
    (tmp_path / ".hydra.toml").symlink_to("elsewhere")
    with pytest.raises(ConfigError, match="symlink"):
        read_config(tmp_path)
