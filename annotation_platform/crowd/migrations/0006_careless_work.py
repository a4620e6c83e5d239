import django.core.validators
import django.db.models.deletion
from django.apps.registry import Apps
from django.conf import settings
from django.db import migrations, models


def name_reasons(apps: Apps, schema_editor: object) -> None:
    """No verdict changes. Only a lead or the gold could have given those that are stored."""
    stopped = apps.get_model("crowd", "Standing").objects.filter(trusted=False)
    stopped.filter(decided_by=None).update(reason="gold")
    stopped.exclude(decided_by=None).update(reason="lead")


class Migration(migrations.Migration):
    dependencies = [
        ("crowd", "0005_amounts_in_millionths"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="annotator",
            name="confirmed_through",
            field=models.PositiveBigIntegerField(
                default=0,
                editable=False,
                help_text="Their last assignment that is known to be real work.",
            ),
        ),
        migrations.AddField(
            model_name="annotator",
            name="lapse",
            field=models.JSONField(
                editable=False,
                help_text="Their latest answers, if no better than chance.",
                null=True,
            ),
        ),
        migrations.AddField(
            model_name="standing",
            name="counts_through",
            field=models.PositiveBigIntegerField(
                default=0,
                help_text="Their last assignment whose answers count although they are stopped.",
            ),
        ),
        migrations.AddField(
            model_name="standing",
            name="evidence",
            field=models.TextField(
                blank=True, help_text="The figures on which a rule stopped them."
            ),
        ),
        migrations.AddField(
            model_name="standing",
            name="reason",
            field=models.CharField(
                blank=True,
                choices=[
                    ("gold", "Failed the gold"),
                    ("others", "Differs from the other answers"),
                    ("lead", "A lead's decision"),
                ],
                help_text="Why they were stopped, if they were.",
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="answer",
            name="untrusted",
            field=models.BooleanField(default=False, help_text="Its annotator was stopped."),
        ),
        migrations.AlterField(
            model_name="batch",
            name="min_accuracy",
            field=models.FloatField(
                default=0.4,
                help_text="Someone is stopped when their gold shows, beyond fair doubt, that they are below it, or when they do no better than chance. 0 stops nobody.",
                validators=[
                    django.core.validators.MinValueValidator(0),
                    django.core.validators.MaxValueValidator(1),
                ],
                verbose_name="minimum accuracy",
            ),
        ),
        migrations.AlterField(
            model_name="batch",
            name="needs_gold",
            field=models.BooleanField(
                default=False,
                help_text="Otherwise they go on, checked only against the other answers.",
                verbose_name="stop annotators who have seen all the gold",
            ),
        ),
        migrations.AlterField(
            model_name="standing",
            name="decided_by",
            field=models.ForeignKey(
                help_text="Who overruled the rules.",
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AlterField(
            model_name="standing",
            name="due",
            field=models.BooleanField(default=False, help_text="The evidence has changed since."),
        ),
        migrations.CreateModel(
            name="Match",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True,
                        primary_key=True,
                        serialize=False,
                        verbose_name="ID",
                    ),
                ),
                (
                    "is_uniform",
                    models.BooleanField(help_text="The answer treats the whole text alike."),
                ),
                ("gold_skill", models.FloatField(null=True)),
                (
                    "skills",
                    models.JSONField(
                        default=list,
                        help_text="Pairs of an earlier answer's id and skill.",
                    ),
                ),
                (
                    "annotator",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="crowd.annotator",
                    ),
                ),
                (
                    "answer",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="match",
                        to="crowd.answer",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["annotator", "id"], name="matches_by_annotator")],
            },
        ),
        migrations.RunPython(name_reasons, migrations.RunPython.noop),
    ]
