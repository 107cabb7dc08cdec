"""The links in the frame of every page, in the order shown."""

# Words, the name of a route, and an icon of `templates/components/icons.html`.
NAVIGATION = [
    ("Inbox", "inbox", "inbox"),
    ("Overview", "overview", "health"),
    ("Requests", "approvals", "requests"),
    ("Agents", "agents", "agents"),
    ("Rulebooks", "rulebooks", "rulebooks"),
    ("Models", "models", "models"),
    ("Projects", "projects", "projects"),
    ("Runs", "runs", "runs"),
    ("Conclave", "agenda", "conclave"),
    ("Ledger", "ledger", "ledger"),
    ("Settings", "account", "settings"),
]

# Pages with no item of their own: the first word of their address, and that of the item to select.
PARENT_SECTIONS = {
    "actions": "agents",
    "alarms": "models",
    "evaluations": "models",
    "grants": "approvals",
    "sessions": "agents",
    "start": "",
}

# The tabs of the settings area: words, and the name of a route.
SETTINGS = [
    ("Your account", "account"),
    ("People", "people"),
    ("Teams", "teams"),  # once there is one
    ("Monitors", "monitors"),
    ("Notifications", "channels"),
    ("MLflow", "mlflow"),
    ("Constitution", "constitution"),
]

# The tabs of an agent's page: words, and the name of a route that takes the agent's name.
AGENT_TABS = [
    ("Activity", "agent"),
    ("Permissions", "agent-permissions"),
    ("Track record", "agent-record"),
    ("Keys", "agent-access"),
]
