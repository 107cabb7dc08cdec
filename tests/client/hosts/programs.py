"""How to start each host with its own prompts switched off, and what its tools are called."""

import json
import sys
from pathlib import Path

MODULES = Path("/hosts/node_modules")
NOTES = {"command": sys.executable, "args": [str(Path(__file__).with_name("notes_server.py"))]}
NOTE = {"text": "A note."}


class Claude:
    settings = {".claude.json": json.dumps({"mcpServers": {"notes": NOTES}})}

    def start(self, url):
        program = MODULES / "@anthropic-ai/claude-code-linux-x64/claude"
        tools = "Bash,Read,Write,Edit,mcp__notes"
        return [program, "-p", "go", "--permission-mode", "manual", "--allowedTools", tools], {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
        }

    def shell(self, command):
        return "Bash", {"command": command}

    def other_calls(self, path):
        return [
            ("Write", {"file_path": path, "content": "one\n"}),
            ("Read", {"file_path": path}),
            ("Edit", {"file_path": path, "old_string": "one", "new_string": "two"}),
            ("mcp__notes__add_note", NOTE),
        ]


class Codex:
    settings = {
        ".codex/config.toml": "[mcp_servers.notes]\n"
        + "".join(f"{name} = {json.dumps(value)}\n" for name, value in NOTES.items())
    }

    def start(self, url):
        provider = f'{{name="scripted", base_url="{url}/v1", wire_api="responses"}}'
        return [
            *(MODULES / ".bin/codex", "exec", "--skip-git-repo-check", "-s", "danger-full-access"),
            *("-c", f"model_providers.scripted={provider}", "-c", "model_provider=scripted"),
            *("-m", "gpt-5.5", "go"),
        ], {}

    def shell(self, command):
        return "exec_command", {"cmd": command}

    def other_calls(self, path):
        patch = "*** Begin Patch\n*** %s File: %s\n%s\n*** End Patch\n"
        return [
            ("apply_patch", patch % ("Add", path, "+one")),
            ("view_image", {"path": path}),
            ("apply_patch", patch % ("Update", path, "@@\n-one\n+two")),
            ("mcp__notes/add_note", NOTE),
        ]


class Gemini:
    sign_in = {"auth": {"selectedType": "gemini-api-key"}}
    settings = {
        ".gemini/settings.json": json.dumps({"mcpServers": {"notes": NOTES}, "security": sign_in})
    }

    def start(self, url):
        return [MODULES / ".bin/gemini", "-m", "gemini-2.5-flash", "--yolo", "-p", "go"], {
            "GOOGLE_GEMINI_BASE_URL": url,
            "GEMINI_API_KEY": "dummy",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        }

    def shell(self, command):
        return "run_shell_command", {"command": command}

    def other_calls(self, path):
        change = {"old_string": "one", "new_string": "two", "instruction": "Count on."}
        return [
            ("write_file", {"file_path": path, "content": "one\n"}),
            ("read_file", {"file_path": path}),
            ("replace", {"file_path": path, **change}),
            ("mcp_notes_add_note", NOTE),
        ]


class Copilot:
    server = {**NOTES, "type": "local", "tools": ["*"]}
    settings = {".copilot/mcp-config.json": json.dumps({"mcpServers": {"notes": server}})}

    def start(self, url):
        return [MODULES / ".bin/copilot", "-p", "go", "--allow-all-tools", "--allow-all-paths"], {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
            "COPILOT_MODEL": "scripted",
            "COPILOT_ALLOW_ALL": "true",
        }

    def shell(self, command):
        return "bash", {"command": command, "description": "A step."}

    def other_calls(self, path):
        return [
            ("create", {"path": path, "file_text": "one\n"}),
            ("view", {"path": path}),
            ("edit", {"path": path, "old_str": "one", "new_str": "two"}),
            ("notes-add_note", NOTE),
        ]


PROGRAMS = {"claude": Claude(), "codex": Codex(), "gemini": Gemini(), "copilot": Copilot()}
