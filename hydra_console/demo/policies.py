from datetime import timedelta

# So that a demo opened again next week still has requests waiting.
LONG_EXPIRY = {"approval_expiry_seconds": int(timedelta(days=30).total_seconds())}
