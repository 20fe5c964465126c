from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("hits", "0016_fill_tasks")]

    operations = [
        migrations.RemoveField("Study", "actions"),
        migrations.RemoveField("Study", "prompt"),
    ]
