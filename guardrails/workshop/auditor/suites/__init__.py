"""Audits any language, through the commands that `.hydra.toml` names and the reports they write."""
