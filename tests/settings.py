"""The product's settings, cut off from any real console that this shell knows of.

With TEST_STACK=production the tests that use a database run on a PostgreSQL and a Redis of its own.
"""

import os

from tests.support import servers

for name in [*os.environ]:
    if name.startswith(("HYDRA_", "DATABASE_URL", "REDIS_URL")):
        del os.environ[name]
os.environ["HYDRA_HOME"] = str(servers.scratch_folder("home"))
if servers.PRODUCTION_STACK:
    os.environ["DATABASE_URL"] = servers.new_postgres_database()

from hydra_console.settings import *  # noqa: E402, F403

CELERY_TASK_ALWAYS_EAGER = CELERY_TASK_EAGER_PROPAGATES = True
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
HYDRA_RATE_LIMIT = 0
WHITENOISE_AUTOREFRESH = True  # or each test client lists every static file
