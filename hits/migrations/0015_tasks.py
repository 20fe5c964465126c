from django.db import migrations, models

import hits.models.studies


class Migration(migrations.Migration):
    dependencies = [
        ("hits", "0014_limit_stored_launches"),
    ]

    operations = [
        migrations.AddField(
            model_name="launch",
            name="group",
            field=models.CharField(
                blank=True, help_text="Its raters belong to this.", max_length=40
            ),
        ),
        migrations.AddField(
            model_name="rater",
            name="answers",
            field=models.JSONField(
                blank=True, help_text="To the task's questions, by name.", null=True
            ),
        ),
        migrations.AddField(
            model_name="rater",
            name="group",
            field=models.CharField(blank=True, help_text="Their first link's.", max_length=40),
        ),
        migrations.AddField(
            model_name="rater",
            name="order",
            field=models.JSONField(
                blank=True,
                help_text="By shuffled block: its items or choices, as they saw them.",
                null=True,
            ),
        ),
        migrations.AddField(
            model_name="rating",
            name="plays",
            field=models.PositiveSmallIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="rating",
            name="response_ms",
            field=models.PositiveIntegerField(help_text="How long the clip was shown.", null=True),
        ),
        migrations.AddField(
            model_name="rating",
            name="rest_zero",
            field=models.BooleanField(help_text='Whether "Rate the rest 0" was used.', null=True),
        ),
        migrations.AddField(
            model_name="study",
            name="stored_task",
            field=models.JSONField(
                default=hits.models.studies.default_task, help_text="Read and set it as `task`."
            ),
        ),
        migrations.AlterField(
            model_name="clip",
            name="gold_key",
            field=models.CharField(blank=True, max_length=100),
        ),
        migrations.AlterField(
            model_name="rating",
            name="kind",
            field=models.CharField(
                choices=[
                    ("regular", "Regular"),
                    ("gold", "Gold"),
                    ("practice", "Practice"),
                    ("repeat", "Repeat"),
                ],
                default="regular",
                max_length=8,
            ),
        ),
        migrations.AlterField(
            model_name="rating",
            name="scores",
            field=models.CharField(blank=True, help_text="See analysis.scores.", max_length=100),
        ),
        migrations.AlterField(
            model_name="ratingversion",
            name="scores",
            field=models.CharField(
                blank=True, help_text="Empty if the rating is gone.", max_length=100
            ),
        ),
    ]
