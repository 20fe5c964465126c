import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("hits", "0006_imports"),
    ]

    operations = [
        migrations.AddField(
            model_name="launch",
            name="exit_code",
            field=models.CharField(blank=True, max_length=60),
        ),
        migrations.AddField(
            model_name="launch",
            name="exit_url",
            field=models.CharField(blank=True, max_length=1000),
        ),
        migrations.AddField(
            model_name="launch",
            name="id_parameter",
            field=models.CharField(blank=True, max_length=60),
        ),
        migrations.AddField(
            model_name="launch",
            name="recruiter",
            field=models.CharField(blank=True, help_text="The name of its preset.", max_length=20),
        ),
        migrations.AddField(
            model_name="launch",
            name="screen_out_url",
            field=models.CharField(blank=True, max_length=1000),
        ),
        migrations.CreateModel(
            name="Visit",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "participant",
                    models.CharField(help_text="The recruiter's ID for them.", max_length=64),
                ),
                (
                    "parameters",
                    models.JSONField(default=dict, help_text="The rest of the link's query."),
                ),
                ("screened_out", models.BooleanField(default=False)),
                (
                    "paid",
                    models.CharField(
                        blank=True,
                        choices=[("turned_away", "Turned Away"), ("reward", "Reward")],
                        help_text="What the researcher says that they paid.",
                        max_length=12,
                    ),
                ),
                ("came_at", models.DateTimeField(auto_now_add=True)),
                (
                    "launch",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="visits",
                        to="hits.launch",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        models.F("launch"), models.F("participant"), name="one_visit_per_id"
                    )
                ],
            },
        ),
    ]
