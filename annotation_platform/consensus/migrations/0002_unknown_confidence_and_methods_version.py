from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("consensus", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="consensus",
            name="methods_version",
            field=models.PositiveSmallIntegerField(
                default=0, help_text="The version of the methods that computed it."
            ),
        ),
        migrations.AlterField(
            model_name="consensuslisting",
            name="confidence",
            field=models.FloatField(
                help_text="The expected span F1 of these spans. Null if nobody marked anything.",
                null=True,
            ),
        ),
    ]
