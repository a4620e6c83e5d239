from django.db import migrations

from annotation_platform.crowd.models.amounts import CentsToMillionths


class Migration(migrations.Migration):
    dependencies = [("marketplaces", "0004_studies_at_rest")]

    operations = [
        CentsToMillionths("mturkhit"),
        CentsToMillionths("order"),
        CentsToMillionths("payout"),
        CentsToMillionths("prolificstudy"),
    ]
