"""Make each study's prompt and actions the one grid of its task."""

from typing import Any

from django.db import migrations


def fill(apps: Any, schema_editor: Any) -> None:
    for study in apps.get_model("hits", "Study").objects.all():
        grid = {
            "name": "actions",
            "prompt": study.prompt,
            "scale": [0, 4],
            "labels": ["Very unlikely", "Very likely"],
            "items": study.actions,
        }
        study.stored_task = {"blocks": [grid]}
        study.save(update_fields=["stored_task"])


class Migration(migrations.Migration):
    dependencies = [("hits", "0015_tasks")]

    operations = [migrations.RunPython(fill)]
