"""What a lead chooses for a batch at our own link."""

from django import forms
from django.core.validators import URLValidator

INVITATION = "invitation"
"""The parameter that carries an invitation's token."""
PARTICIPANT = "{participant}"


class LinkOptions(forms.Form):
    invitation_only = forms.NullBooleanField(
        label="Who may work",
        required=False,
        initial=None,
        widget=forms.Select(
            choices=[
                ("", "Known people if the batch pays, else anyone with the link"),
                (True, "Only members, and people with an invitation"),
                (False, "Anyone with the link: each new browser is a new payee"),
            ]
        ),
        help_text="Known people are members, those whom you invite, and those whom a panel sends.",
    )
    participant_parameter = forms.RegexField(
        r"\A[A-Za-z][\w-]{0,39}\Z",
        strip=True,
        required=False,
        initial="",
        help_text="The name under which a panel adds a person's id to the link, such as "
        "participantId for CloudResearch Connect or id for SONA.",
        error_messages={"invalid": "Give the name alone, such as participantId."},
    )
    completion_code = forms.CharField(
        max_length=100, required=False, initial="", help_text="Shown to those who have finished."
    )
    completion_url = forms.CharField(
        label="Completion address",
        max_length=1000,
        required=False,
        initial="",
        validators=[URLValidator(schemes=["https", "http"])],
        help_text=f"Those who have finished are sent there. {PARTICIPANT} stands for their id.",
    )
    hits_to_complete = forms.IntegerField(
        label="HITs until someone has finished",
        min_value=1,
        max_value=1000,
        initial=1,
        help_text="Without the quiz. Whoever runs out of work sooner has finished too.",
    )

    def clean(self) -> None:
        parameter = self.cleaned_data.get("participant_parameter")
        if parameter == INVITATION:
            self.add_error("participant_parameter", "Invitations use this name. Choose another.")
        if parameter == "" and PARTICIPANT in self.cleaned_data.get("completion_url", ""):
            self.add_error("completion_url", f"{PARTICIPANT} needs a participant parameter.")
