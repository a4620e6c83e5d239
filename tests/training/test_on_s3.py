import io
import zipfile

import pytest
from botocore.config import Config

from annotation_platform.spans.learning.plans import Plan
from annotation_platform.training import storage
from annotation_platform.training.download import export_model
from annotation_platform.training.models import Run
from annotation_platform.training.predicting import request_prediction
from annotation_platform.workflows.erasure.projects import erase_project
from tests.builders import run_jobs
from tests.stack.services import s3_server
from tests.training.rows import make_corpus, make_run, make_shop_release


@pytest.mark.slow
def test_a_model_lives_in_a_bucket_and_goes_with_its_project(project, lead, settings, tmp_path):
    release = make_shop_release(project)
    with s3_server(tmp_path) as bucket:
        options = {
            "bucket_name": bucket["CROWDSPAN_S3_BUCKET"],
            "endpoint_url": bucket["CROWDSPAN_S3_URL"],
            "access_key": bucket["CROWDSPAN_S3_ACCESS_KEY_ID"],
            "secret_key": bucket["CROWDSPAN_S3_SECRET_ACCESS_KEY"],
            "client_config": Config(proxies={}),
        }
        on_s3 = {"BACKEND": "storages.backends.s3.S3Storage", "OPTIONS": options}
        settings.STORAGES = settings.STORAGES | {"default": on_s3}

        run = make_run(release, {"iterations": 25}, plan=Plan(seeds=2))

        assert set(storage.stored_names(run.storage_folder)) == set(run.files.values())
        assert make_corpus(project, "text", "forum.txt", "One\nTwo\n").size == 2
        (found,) = request_prediction(run, lead, [{"text": "buy codeine today"}]).results
        assert [span["label"] for span in found["spans"]] == ["Drug"]
        archive = zipfile.ZipFile(io.BytesIO(b"".join(export_model(run).chunks)))
        assert set(archive.namelist()) == {"README.md", *run.files}
        erase_project(project, lead, name=project.name)
        run_jobs()
        assert storage.stored_names(run.storage_folder) == []
        assert not Run.objects.exists()
