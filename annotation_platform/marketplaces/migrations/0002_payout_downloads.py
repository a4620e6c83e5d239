from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("marketplaces", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="payout",
            name="downloaded_at",
            field=models.DateTimeField(help_text="Until then, nobody has its names.", null=True),
        ),
    ]
