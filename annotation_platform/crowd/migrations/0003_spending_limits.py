import django.db.models.deletion
from django.db import migrations, models

import annotation_platform.crowd.models.amounts


class Migration(migrations.Migration):
    dependencies = [
        ("crowd", "0002_rejections_that_wait"),
        ("projects", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Debt",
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
                    "subject",
                    models.CharField(help_text="As in the ledger.", max_length=40),
                ),
                (
                    "amount",
                    annotation_platform.crowd.models.amounts.AmountField(
                        help_text="What the subject's reservation lacks."
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.AddField(
            model_name="batch",
            name="spending_limit",
            field=annotation_platform.crowd.models.amounts.AmountField(
                editable=False,
                help_text="The most that its work may cost, bonuses aside. Null if none was confirmed.",
                null=True,
            ),
        ),
        migrations.AddField(
            model_name="budget",
            name="fair_rate",
            field=annotation_platform.crowd.models.amounts.AmountField(
                blank=True,
                help_text="For an hour. Null takes the currency's usual one.",
                null=True,
            ),
        ),
        migrations.AddField(
            model_name="budget",
            name="is_set",
            field=models.BooleanField(
                default=False,
                help_text="Until a cap is set, the row is only a lock for rehearsals.",
            ),
        ),
        migrations.AddField(
            model_name="ledgerentry",
            name="limit_used",
            field=annotation_platform.crowd.models.amounts.AmountField(
                help_text="Of the batch's spending limit, if it has one, after this entry.",
                null=True,
            ),
        ),
        migrations.AlterField(
            model_name="ledgerentry",
            name="batch",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="ledger",
                to="crowd.batch",
            ),
        ),
        migrations.AddIndex(
            model_name="ledgerentry",
            index=models.Index(fields=["batch", "id"], name="ledger_by_batch"),
        ),
        migrations.AddField(
            model_name="debt",
            name="assignment",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="debts",
                to="crowd.assignment",
            ),
        ),
        migrations.AddField(
            model_name="debt",
            name="batch",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="debts",
                to="crowd.batch",
            ),
        ),
        migrations.AddConstraint(
            model_name="debt",
            constraint=models.UniqueConstraint(fields=("batch", "subject"), name="debt_once"),
        ),
    ]
