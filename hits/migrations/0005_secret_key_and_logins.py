from typing import Any

from django.db import migrations, models


def adopt_table(apps: Any, schema_editor: Any) -> None:
    """On PostgreSQL, 0.1.0 made this table outside its migrations, with no primary key."""
    model, keys = apps.get_model("hits", "SecretKey"), []
    if model._meta.db_table in schema_editor.connection.introspection.table_names():
        keys = list(model.objects.all())
        schema_editor.delete_model(model)
    schema_editor.create_model(model)
    model.objects.bulk_create(keys)


class Migration(migrations.Migration):
    dependencies = [("hits", "0004_fill_typed_state")]

    operations = [
        migrations.DeleteModel("LoginAttempt"),
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.CreateModel(
                    "SecretKey",
                    fields=[("key", models.TextField(primary_key=True, serialize=False))],
                    options={"db_table": "actionvec_secret_key"},
                )
            ]
        ),
        migrations.RunPython(adopt_table),
    ]
