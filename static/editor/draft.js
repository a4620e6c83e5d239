export function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null; // blocked, full or garbled: the work goes on without a draft
  }
}

export function openDraft({ draftKey, listings, labels }) {
  const kept = (use) => (draftKey ? withStorage(use) : null); // a preview has no key
  const read = () => kept((storage) => storage.getItem(draftKey));
  let known = read();

  function restore() {
    const { index, answers } = JSON.parse(known);
    const restoreAnswer = ({ text, clusters }, i) => {
      const { spans, none, dismissed = [], comment, seconds } = answers[i];
      const { length } = [...text];
      const fits = ({ start, end, label }) =>
        0 <= start && start < end && end <= length && labels.some(({ name }) => name === label);
      const isTicked = ({ label }) => clusters && !label;
      const usable = spans.filter((span) => fits(span) || isTicked(span));
      return { spans: usable, none, dismissed, comment, seconds };
    };
    return listings[index] && { index, answers: listings.map(restoreAnswer) };
  }

  const start = ({ spans = [] }) => ({ spans, none: false, dismissed: [], comment: "", seconds: 0 });
  const work = withStorage(restore) ?? { index: 0, answers: listings.map(start) };
  return {
    work,
    isStale: () => read() !== known,
    save() {
      kept((storage) => storage.setItem(draftKey, JSON.stringify(work)));
      known = read();
    },
    clear: () => withStorage((storage) => storage.removeItem(draftKey)),
  };
}
