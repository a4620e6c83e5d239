from django.db import migrations

from annotation_platform.crowd.models.amounts import CentsToMillionths


class Migration(migrations.Migration):
    dependencies = [("crowd", "0004_budgets_that_were_set")]

    operations = [
        CentsToMillionths("assignment"),
        CentsToMillionths("batch"),
        CentsToMillionths("budget"),
        CentsToMillionths("debt"),
        CentsToMillionths("erasure"),
        CentsToMillionths("ledgerentry"),
    ]
