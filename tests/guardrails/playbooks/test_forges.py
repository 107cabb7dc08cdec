import pytest

from guardrails.playbooks.forges import pull_request_url

GITHUB = "https://github.com/acme/shop/compare/v1%23x...hydra/a?expand=1"


@pytest.mark.parametrize(
    ("repository", "url"),
    [
        ("git@github.com:acme/shop.git", GITHUB),
        ("https://bot:s3@cret@github.com/acme/shop/", GITHUB),
        ("ssh://git@ssh.github.com:443/acme/shop.git", GITHUB),
        (
            "https://gitlab.example.org:8443/a/b/c.git",
            "https://gitlab.example.org:8443/a/b/c/-/merge_requests/new"
            "?merge_request%5Bsource_branch%5D=hydra/a&merge_request%5Btarget_branch%5D=v1%23x",
        ),
        ("git@codeberg.org:a/b", "https://codeberg.org/a/b/compare/v1%23x...hydra/a"),
        (
            "git@bitbucket.org:a/b.git",
            "https://bitbucket.org/a/b/pull-requests/new?source=hydra/a&dest=v1%23x",
        ),
        ("https://git.example.org/github/shop.git", None),
        ("/srv/github.com/shop", None),
        ("file:///srv/github/shop", None),
    ],
)
def test_the_link_is_the_forges_own_and_holds_no_credentials(repository, url):
    assert pull_request_url(repository, base="v1#x", branch="hydra/a") == url
