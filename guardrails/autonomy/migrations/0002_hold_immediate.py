from datetime import datetime
from json import loads

from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def mark_immediate_holds(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    database = schema_editor.connection.alias
    holds = apps.get_model("autonomy", "Hold").objects.using(database)
    events = apps.get_model("ledger", "Event").objects.using(database)
    for event in events.filter(kind="autonomy.hold_placed"):
        if datetime.fromisoformat(loads(event.body)["data"]["starts_at"]) <= event.at:
            holds.filter(pk=event.subject.removeprefix("hold:")).update(immediate=True)


class Migration(migrations.Migration):
    dependencies = [("autonomy", "0001_initial"), ("ledger", "0002_append_only")]

    operations = [
        migrations.AddField("hold", "immediate", models.BooleanField(default=False)),
        migrations.RunPython(mark_immediate_holds, migrations.RunPython.noop),
    ]
