"""Looking at what a reader made of a file."""


def marked(dataset):
    """The words and the label of each span of the reference."""
    return [span for key, own in dataset.reference.items() for span in _words(dataset, key, own)]


def answered(dataset):
    return [(a.annotator, _words(dataset, a.document, a.spans)) for a in dataset.answers]


def texts(dataset):
    return [document.text for document in dataset.documents.values()]


def found(dataset, words):
    """The lines of the one finding whose kind has these words."""
    [finding] = [each for each in dataset.report.findings if words in each.kind]
    return [place.line for place in finding.places]


def _words(dataset, key, spans):
    return [(dataset.documents[key].text[start:end], label) for start, end, label in spans]
