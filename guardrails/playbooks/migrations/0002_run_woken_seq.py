from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def place_open_runs_in_the_ledger(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    database = schema_editor.connection.alias
    events = apps.get_model("ledger", "Event").objects.using(database)
    runs = apps.get_model("playbooks", "Run").objects.using(database)
    for run in runs.filter(ended_at=None).exclude(woken_at=None):
        newest = events.filter(at__lt=run.woken_at).order_by("seq").last()
        runs.filter(pk=run.pk).update(woken_seq=newest.seq if newest else 0)


class Migration(migrations.Migration):
    dependencies = [("playbooks", "0001_initial"), ("ledger", "0002_append_only")]

    operations = [
        migrations.AddField(
            "run",
            "woken_seq",
            models.PositiveBigIntegerField(default=0, help_text="The newest event then."),
        ),
        migrations.RunPython(place_open_runs_in_the_ledger, migrations.RunPython.noop),
    ]
