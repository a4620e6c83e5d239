from django.apps import AppConfig


class TrainingConfig(AppConfig):
    name = "annotation_platform.training"

    def ready(self) -> None:
        from annotation_platform.review.named_queues import QUEUES
        from annotation_platform.training.label_check import suspects_queue

        QUEUES["suspects"] = suspects_queue
