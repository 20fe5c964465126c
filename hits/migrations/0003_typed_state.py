import django.core.validators
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("hits", "0002_plain_names"),
    ]

    operations = [
        migrations.CreateModel(
            name="TaskFailure",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("task", models.CharField(max_length=100)),
                ("message", models.TextField()),
            ],
        ),
        migrations.AlterModelOptions(
            name="auditentry",
            options={"verbose_name_plural": "audit entries"},
        ),
        migrations.AddField(
            model_name="job",
            name="slow",
            field=models.BooleanField(
                default=False, help_text="Slow jobs have a queue of their own."
            ),
        ),
        migrations.AddField(
            model_name="offer",
            name="restored",
            field=models.BooleanField(
                default=False,
                help_text="From a backup, so the platform may know of later spending.",
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="erased_raters",
            field=models.PositiveIntegerField(default=0, editable=False),
        ),
        migrations.AddField(
            model_name="study",
            name="rehearsal_of",
            field=models.ForeignKey(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="rehearsals",
                to="hits.study",
            ),
        ),
        migrations.AlterField(
            model_name="assignment",
            name="attention",
            field=models.JSONField(default=list),
        ),
        migrations.AlterField(
            model_name="auditentry",
            name="rater",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="audit_entries",
                to="hits.rater",
            ),
        ),
        migrations.AlterField(
            model_name="auditentry",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="audit_entries",
                to="hits.study",
            ),
        ),
        migrations.AlterField(
            model_name="job",
            name="kind",
            field=models.CharField(help_text="Its name in the registry of jobs.", max_length=30),
        ),
        migrations.AlterField(
            model_name="job",
            name="options",
            field=models.JSONField(default=dict, help_text="The fields of its kind's Options."),
        ),
        migrations.AlterField(
            model_name="job",
            name="result",
            field=models.JSONField(default=dict, help_text="What its kind's handler returned."),
        ),
        migrations.AlterField(
            model_name="noworkclaim",
            name="offer",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="no_work_claims",
                to="hits.offer",
            ),
        ),
        migrations.AlterField(
            model_name="rater",
            name="decided",
            field=models.BooleanField(
                default=False, help_text="A researcher decided, so no rule will."
            ),
        ),
        migrations.AlterField(
            model_name="study",
            name="clips_per_assignment",
            field=models.PositiveSmallIntegerField(
                default=10,
                help_text="How many clips a rater gets at a time.",
                validators=[
                    django.core.validators.MinValueValidator(1),
                    django.core.validators.MaxValueValidator(500),
                ],
            ),
        ),
        migrations.AlterField(
            model_name="study",
            name="consent",
            field=models.TextField(
                default="You will listen to short sounds and judge which actions could have made them. Some may be loud or sudden.\n\nWe keep your answers, the time that you take and, if you came from a recruiting platform, your ID there, so that you can be paid. Your ratings may be published for research under a pseudonym.\n\nTaking part is voluntary, and you can stop at any time by closing this page.",
                max_length=20000,
                verbose_name="consent form",
            ),
        ),
        migrations.AlterField(
            model_name="study",
            name="high_share",
            field=models.FloatField(
                default=0.75,
                help_text="Exclude whoever gives a 3 or 4 to this share of the actions for one clip.",
                validators=[
                    django.core.validators.MinValueValidator(0.05),
                    django.core.validators.MaxValueValidator(1),
                ],
                verbose_name="share of high scores that excludes a rater",
            ),
        ),
        migrations.AlterField(
            model_name="study",
            name="lease_minutes",
            field=models.PositiveSmallIntegerField(
                default=30,
                help_text="How long a rater who has gone quiet keeps their clips.",
                validators=[
                    django.core.validators.MinValueValidator(1),
                    django.core.validators.MaxValueValidator(10080),
                ],
                verbose_name="minutes before an idle rater's clips are dealt again",
            ),
        ),
        migrations.AlterField(
            model_name="study",
            name="name",
            field=models.SlugField(
                error_messages={
                    "invalid": "Use only letters without accents, digits, - and _.",
                    "unique": "There is already a study with this name.",
                },
                help_text="Letters, digits, - and _. Raters never see it.",
                max_length=80,
                unique=True,
            ),
        ),
        migrations.AlterField(
            model_name="study",
            name="raters_per_clip",
            field=models.PositiveSmallIntegerField(
                default=3,
                help_text="How many different people rate each clip.",
                validators=[
                    django.core.validators.MinValueValidator(1),
                    django.core.validators.MaxValueValidator(100),
                ],
            ),
        ),
        migrations.AlterField(
            model_name="study",
            name="title",
            field=models.CharField(
                default="What made this sound?",
                help_text="The heading of the raters' page.",
                max_length=120,
            ),
        ),
        migrations.AlterField(
            model_name="study",
            name="unfinished_per_address",
            field=models.PositiveSmallIntegerField(
                default=50,
                help_text="How many assignments one network address may hold at once.",
                validators=[
                    django.core.validators.MinValueValidator(1),
                    django.core.validators.MaxValueValidator(10000),
                ],
                verbose_name="unfinished assignments per network address",
            ),
        ),
        migrations.AddIndex(
            model_name="clip",
            index=models.Index(fields=["study", "-open_slots", "shuffle"], name="dealing_order"),
        ),
        migrations.AddConstraint(
            model_name="rater",
            constraint=models.UniqueConstraint(
                models.F("study"),
                models.F("route"),
                models.F("external_id"),
                name="one_rater_per_id",
            ),
        ),
        migrations.AddField(
            model_name="taskfailure",
            name="study",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="task_failures",
                to="hits.study",
            ),
        ),
    ]
