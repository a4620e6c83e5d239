from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("consensus", "0003_category_of_a_bulk_rejection"),
    ]

    operations = [
        migrations.AddField(
            model_name="consensuslisting",
            name="model_labelled",
            field=models.BooleanField(
                default=False, help_text="All of those answers are machines'."
            ),
        ),
    ]
