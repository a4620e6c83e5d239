import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("corpus", "0004_frozen_with_contacts"),
    ]

    operations = [
        migrations.CreateModel(
            name="FoundValue",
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
                ("kind", models.CharField(max_length=20)),
                ("value", models.TextField(help_text="As it was first written.")),
                (
                    "listings",
                    models.PositiveIntegerField(help_text="How many hold it, in any spelling."),
                ),
                (
                    "before",
                    models.TextField(blank=True, help_text="The text before it there."),
                ),
                (
                    "after",
                    models.TextField(blank=True, help_text="The text after it there."),
                ),
                (
                    "cleaning",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="found_values",
                        to="corpus.cleaning",
                    ),
                ),
                (
                    "listing",
                    models.ForeignKey(
                        help_text="The first that holds it.",
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="corpus.listing",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
    ]
