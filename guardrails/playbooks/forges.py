"""Where GitHub, GitLab, Gitea, Forgejo and Bitbucket offer to open a pull request."""

import re
from urllib.parse import quote

GITEA = "compare/{base}...{branch}"
# A forge is told by a word of its host's name, as in gitlab.example.org.
PAGES = {
    "github": "compare/{base}...{branch}?expand=1",
    "gitlab": "-/merge_requests/new?merge_request%5Bsource_branch%5D={branch}"
    "&merge_request%5Btarget_branch%5D={base}",
    "gitea": GITEA,
    "forgejo": GITEA,
    "codeberg": GITEA,
    "bitbucket": "pull-requests/new?source={branch}&dest={base}",
}
REMOTE = re.compile(
    r"(?:(?P<scheme>\w+)://)?(?:[^/]*@)?(?P<host>[\w.-]+)(?(scheme)(?P<port>:\d+)?/|:/?)"
    r"(?P<path>[\w.~/-]+?)(?:\.git)?/?"
)


def pull_request_url(repository: str, *, base: str, branch: str) -> str | None:
    """None for a folder, or for a host whose name does not say which forge it is."""
    if not (remote := REMOTE.fullmatch(repository)):
        return None
    host = remote["host"].lower()
    page = next((PAGES[word] for word in re.split(r"[.-]", host) if word in PAGES), None)
    if not page:
        return None
    if remote["scheme"] in ("http", "https"):
        site = f"{remote['scheme']}://{host}{remote['port'] or ''}"
    else:
        site = f"https://{re.sub(r'^(alt)?ssh[.]', '', host)}"
    return f"{site}/{remote['path']}/{page.format(base=quote(base), branch=quote(branch))}"
