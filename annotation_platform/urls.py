from django.urls import include, path

urlpatterns = [
    path("api/", include("annotation_platform.api.urls")),
    path("", include("annotation_platform.web.urls")),
]
