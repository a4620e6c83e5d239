// One listing while it is reviewed: its spans, what was decided, undo and the draft. No DOM.
import { overlap } from "./editor/units.js";

export const bare = ({ start, end, label }) => ({ start, end, label });
export const keyOf = (span) => JSON.stringify(bare(span));
const inOrder = (a, b) => a.start - b.start || a.end - b.end;

function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null; // blocked, full or garbled: the work goes on without a draft
  }
}

export function createWork(sheet, draftPrefix) {
  const draftKey = `${draftPrefix} on ${sheet.listing}`;
  const stored = withStorage((storage) => JSON.parse(storage.getItem(draftKey)));
  const draft = stored?.text === sheet.text ? stored : null;
  const [past, future] = [[], []];

  function change(spans, decided = self.decided) {
    past.push({ spans: self.spans, decided: self.decided });
    future.length = 0;
    Object.assign(self, { spans: spans.toSorted(inOrder), decided });
    self.keepDraft();
  }

  function travel(from, to) {
    if (!from.length) return;
    to.push({ spans: self.spans, decided: self.decided });
    Object.assign(self, from.pop());
    self.keepDraft();
  }

  /** A span that gets other bounds or another label keeps its accepted alternatives. */
  function withAlternatives(spans) {
    const keys = new Set(spans.map(keyOf));
    const gone = self.spans.filter((old) => !keys.has(keyOf(old)));
    const known = [...sheet.spans, ...past.flatMap((state) => state.spans), ...self.spans];
    const byKey = new Map(known.map((span) => [keyOf(span), span]));
    return spans.map((span) => {
      const from = byKey.get(keyOf(span)) ?? gone.find((old) => overlap(old, span));
      const alternatives = (from?.alternatives ?? []).filter((other) => keyOf(other) !== keyOf(span));
      return { ...bare(span), alternatives, optional: from?.optional ?? false };
    });
  }

  const self = {
    sheet,
    id: sheet.listing,
    spans: draft?.spans ?? sheet.spans,
    decided: draft?.decided ?? [],
    note: draft?.note ?? "",
    seconds: draft?.seconds ?? 0,
    // A draft answers to the review that it began from, so that a newer one shows as a conflict.
    replaces: draft ? draft.replaces : (sheet.review?.id ?? null),
    fromDraft: !!draft,
    failure: null,
    conflict: null,

    has: (span) => self.spans.some((other) => keyOf(other) === keyOf(span)),
    edit: (spans) => change(withAlternatives(spans)),
    replaceAll: (spans) => change(spans),
    undo: () => travel(past, future),
    redo: () => travel(future, past),

    /** Accepting a span puts it in place of those that it overlaps, and settles its rivals. */
    decide(span, accepted) {
      const touches = (other) => (accepted ? overlap(other, span) : keyOf(other) === keyOf(span));
      const others = self.spans.filter((other) => !touches(other));
      const settled = sheet.suggestions.filter(touches).map(keyOf);
      change(withAlternatives(accepted ? [...others, span] : others), [...self.decided, ...settled]);
    },

    keepDraft() {
      const { spans, decided, note, seconds, replaces } = self;
      const json = JSON.stringify({ text: sheet.text, spans, decided, note, seconds, replaces });
      withStorage((storage) => storage.setItem(draftKey, json));
    },
    dropDraft: () => withStorage((storage) => storage.removeItem(draftKey)),
  };
  return self;
}
