from django.apps.registry import Apps
from django.db import migrations, models
from django.db.models import OuterRef, Subquery


def copy_ids(apps: Apps, schema_editor: object) -> None:
    """The checksums of existing releases cover the ids that their listings have today."""
    listings = apps.get_model("corpus", "Listing")._base_manager.filter(pk=OuterRef("listing"))
    entries = apps.get_model("releases", "ReleaseListing")._base_manager
    entries.update(external_id=Subquery(listings.values("external_id")))


class Migration(migrations.Migration):
    dependencies = [
        ("releases", "0001_initial"),
    ]

    operations = [
        migrations.AlterField(
            model_name="releaselisting",
            name="confidence",
            field=models.FloatField(
                help_text="Null where an expert reviewed it, or nobody marked anything.", null=True
            ),
        ),
        migrations.AddField(
            model_name="releaselisting",
            name="external_id",
            field=models.CharField(
                default="", help_text="The id in exports and in the checksum.", max_length=255
            ),
            preserve_default=False,
        ),
        migrations.RunPython(copy_ids, migrations.RunPython.noop),
    ]
