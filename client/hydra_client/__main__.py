"""Where `hydra-client` starts. The hook is told apart first, so that it loads only what it uses."""

import sys

from hydra_client.hooks import is_hook_call


def main() -> int:
    words = sys.argv[1:]
    if is_hook_call(words):
        from hydra_client.hooks.answering import answer

        return answer(words[1:])
    from hydra_client import cli

    return cli.main(words)


if __name__ == "__main__":
    raise SystemExit(main())
