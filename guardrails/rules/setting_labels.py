"""What a sentence calls each setting. The ledger and the API keep the field's own name."""

from guardrails.rules.events import Changes

# Any other setting is called by its name, with spaces. A policy's labels are those of its form.
_LABELS = {
    "escalate_after_seconds": "escalation delay in seconds",
    "escalate_to": "escalation team",
    "fast_forward": "fast-forward the base",
    "gad_rules_off": "GAD rules off",
    "keep_readings_days": "days to keep readings",
    "max_false_promotion_rate": "luck guard",
    "metric": "main metric",
    "min_improvement": "margin",
    "n_windows": "windows",
}


def labelled(changes: Changes) -> Changes:
    return {_LABELS.get(name, name.replace("_", " ")): each for name, each in changes.items()}
