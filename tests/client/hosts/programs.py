"""How to start each host against a scripted model, with its own prompts switched off."""


def claude(modules, url):
    program = modules / "@anthropic-ai/claude-code-linux-x64/claude"
    tools = "Bash,Read,Write,Edit,Grep,Glob,WebFetch,mcp__notes"
    return [program, "-p", "go", "--permission-mode", "manual", "--allowedTools", tools], {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": "dummy",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
    }


def codex(modules, url):
    provider = f'{{name="scripted", base_url="{url}/v1", wire_api="responses"}}'
    return [
        *(modules / ".bin/codex", "exec", "--skip-git-repo-check", "-s", "danger-full-access"),
        *("-c", f"model_providers.scripted={provider}", "-c", "model_provider=scripted"),
        *("-m", "gpt-5.5", "go"),
    ], {}


def gemini(modules, url):
    return [modules / ".bin/gemini", "-m", "gemini-2.5-flash", "--yolo", "-p", "go"], {
        "GOOGLE_GEMINI_BASE_URL": url,
        "GEMINI_API_KEY": "dummy",
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
    }


def copilot(modules, url):
    return [modules / ".bin/copilot", "-p", "go", "--allow-all-tools"], {
        "COPILOT_OFFLINE": "true",
        "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
        "COPILOT_MODEL": "scripted",
        "COPILOT_ALLOW_ALL": "true",
    }
