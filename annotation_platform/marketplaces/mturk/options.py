"""What a lead chooses for a batch on MTurk."""

import re

from django import forms

HTML, EXTERNAL = "html", "external"
LONGEST_LIFETIME_HOURS = 364 * 24
MOST_QUIZ_TAKERS = 10_000
_MOST_COUNTRIES = 30


class Options(forms.Form):
    title = forms.CharField(max_length=128, initial="Mark words and phrases in short texts")
    description = forms.CharField(
        max_length=2000,
        initial="Read a few texts, and mark the words that the instructions ask for.",
        widget=forms.Textarea({"rows": 2}),
    )
    keywords = forms.CharField(
        max_length=999, required=False, initial="text, annotation, highlight"
    )
    lifetime_hours = forms.IntegerField(
        label="Hours on offer",
        min_value=1,
        max_value=LONGEST_LIFETIME_HOURS,
        initial=7 * 24,
        help_text="From publishing. You can extend this later.",
    )
    auto_approval_hours = forms.IntegerField(
        label="Hours until auto-approval",
        min_value=0,
        max_value=30 * 24,
        initial=3 * 24,
        help_text="MTurk pays for work that nobody has decided on by then.",
    )
    question = forms.ChoiceField(
        choices=[(HTML, "Self-contained (HTMLQuestion)"), (EXTERNAL, "Served (ExternalQuestion)")],
        initial=HTML,
        help_text="A served question holds longer texts, but needs a public HTTPS address.",
    )
    min_approval_rate = forms.IntegerField(
        label="Least approval rate, in percent",
        min_value=0,
        max_value=100,
        initial=95,
        required=False,
    )
    min_approved = forms.IntegerField(
        label="Least number of approved HITs",
        min_value=0,
        max_value=1_000_000,
        initial=100,
        required=False,
        help_text="Below 100, MTurk reports everyone's approval rate as 100%.",
    )
    masters = forms.BooleanField(
        label="Masters only", required=False, initial=False, help_text="The fee is 5% more."
    )
    countries = forms.CharField(
        required=False, initial="", help_text="Two-letter codes, such as US, GB. Empty for all."
    )
    quiz_takers = forms.IntegerField(
        label="Most people paid for the quiz",
        min_value=1,
        max_value=MOST_QUIZ_TAKERS,
        initial=27,
        help_text="Where the batch has a quiz. You can raise this later.",
    )

    def clean_countries(self) -> str:
        from phonenumbers import SUPPORTED_REGIONS

        codes = sorted(set(re.findall(r"[^\s,;]+", self.cleaned_data["countries"].upper())))
        if unknown := [code for code in codes if code not in SUPPORTED_REGIONS]:
            raise forms.ValidationError(f"{unknown[0]} is no ISO 3166 code, such as US or GB.")
        if len(codes) > _MOST_COUNTRIES:
            raise forms.ValidationError(f"MTurk takes {_MOST_COUNTRIES} countries at most.")
        return ", ".join(codes)
