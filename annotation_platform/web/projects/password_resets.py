"""A forgotten password."""

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import PasswordResetConfirmView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse_lazy

from annotation_platform.projects.password_resets import mail_reset_link
from annotation_platform.web.common.pages import posted


class AddressForm(forms.Form):
    email = forms.EmailField(max_length=254, label="E-mail address")


@login_not_required
def forgotten(request: HttpRequest) -> HttpResponse:
    form = AddressForm(**posted(request)) if settings.EMAIL_URL else None
    if form is not None and form.is_valid():
        mail_reset_link(form.cleaned_data["email"])
        messages.success(request, "If this address has an account, a link is on its way.")
        return redirect("login")
    return render(request, "projects/accounts/forgotten.html", {"form": form})


_choose = PasswordResetConfirmView.as_view(
    template_name="projects/accounts/choose_password.html",
    post_reset_login=True,
    post_reset_login_backend="django.contrib.auth.backends.ModelBackend",
    success_url=reverse_lazy("projects"),
)
urlpatterns = [
    path("password/", forgotten, name="password-forgotten"),
    path("password/<slug:uidb64>/<slug:token>/", _choose, name="password-choose"),
]
