"""MTurk's XML: questions going in, answers coming out."""

from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import urlsplit
from xml.sax.saxutils import escape

from defusedxml import ElementTree

from annotation_platform.marketplaces.stand_ins.mturk.account import Refused, require
from annotation_platform.marketplaces.stand_ins.server import LOOPBACK_NAMES

SCHEMAS = "http://mechanicalturk.amazonaws.com/AWSMechanicalTurkDataSchemas"
HTML_QUESTION = f"{{{SCHEMAS}/2011-11-11/HTMLQuestion.xsd}}"
EXTERNAL_QUESTION = f"{{{SCHEMAS}/2006-07-14/ExternalQuestion.xsd}}"
CONTENT_TAGS = {
    f"{HTML_QUESTION}HTMLQuestion": (HTML_QUESTION, "HTMLContent"),
    f"{EXTERNAL_QUESTION}ExternalQuestion": (EXTERNAL_QUESTION, "ExternalURL"),
}
MAX_QUESTION_BYTES = 65_535


@dataclass(frozen=True)
class Question:
    external: bool
    content: str  # the address, or the page itself
    frame_height: int


def read_question(xml: str) -> Question:
    size = len(xml.encode(errors="surrogatepass"))
    require(size <= MAX_QUESTION_BYTES, f"Question has {size} bytes; the limit is 65535.")
    try:
        root = ElementTree.fromstring(xml, forbid_dtd=True)
    except (ElementTree.ParseError, ValueError) as error:
        raise Refused("XMLParseError", f"The XML question cannot be parsed: {error}") from error
    known = root.tag in CONTENT_TAGS
    require(known, "Use HTMLQuestion or ExternalQuestion, in its namespace.", "XMLParseError")
    namespace, content_tag = CONTENT_TAGS[root.tag]
    in_order = [child.tag for child in root] == [namespace + content_tag, f"{namespace}FrameHeight"]
    text_only = not any(len(child) for child in root)
    message = f"A question holds {content_tag}, then FrameHeight, each with text alone."
    require(in_order and text_only, message, "XMLParseError")
    content, height = ((child.text or "").strip() for child in root)
    require(height.isdecimal() and len(height) < 10, "FrameHeight is no number.", "XMLParseError")
    external = namespace == EXTERNAL_QUESTION
    if external:
        require(_may_be_framed(content), "ExternalURL must be an HTTPS address.")
    else:
        require(content.lower().startswith("<!doctype html"), "HTMLContent needs a DOCTYPE.")
    return Question(external, content, int(height))


def _may_be_framed(url: str) -> bool:
    """MTurk wants HTTPS. Plain HTTP passes on loopback, which has no certificate."""
    try:
        address = urlsplit(url)
    except ValueError:
        return False
    if address.scheme == "http":
        return address.hostname in LOOPBACK_NAMES
    return address.scheme == "https" and bool(address.hostname)


def write_answers(fields: Mapping[str, str]) -> str:
    answers = "".join(
        f"<Answer><QuestionIdentifier>{_text(name)}</QuestionIdentifier>"
        f"<FreeText>{_text(value)}</FreeText></Answer>"
        for name, value in fields.items()
    )
    return (
        '<?xml version="1.0" encoding="ASCII"?>'
        f'<QuestionFormAnswers xmlns="{SCHEMAS}/2005-10-01/QuestionFormAnswers.xsd">'
        f"{answers}</QuestionFormAnswers>"
    )


def _text(value: str) -> str:
    return escape(value, {"\r": "&#13;"}).encode("ascii", "xmlcharrefreplace").decode()
