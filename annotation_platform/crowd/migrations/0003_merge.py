from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("crowd", "0002_answers_by_annotator"), ("crowd", "0002_assignment_times")]
