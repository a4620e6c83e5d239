import { div } from "./dom.js";
import { keyAction } from "./keyboard.js";
import { createMarking } from "./marking.js";
import { watchPointer } from "./pointer.js";
import { createTextView } from "./text-view.js";
import { createToolbar } from "./toolbar.js";
import { offsetConverter } from "./units.js";

let lastUsedEditor; // gets the keys pressed while nothing has the focus

/**
 * Spans count code points. `setSpans` starts a new undo history and calls no `onChange`.
 * `onSelect` gets the selected range, if any, and `onPaint` lets a page paint more into `view`.
 */
export function createSpanEditor(element, { text, labels, spans = [], onChange, onSelect, onPaint }) {
  const { toUtf16, toCodePoints } = offsetConverter(text);
  const marking = createMarking(text, labels, changed);
  const view = createTextView(text, marking.words, new Map(labels.map((l) => [l.name, l.color])));
  const toolbar = createToolbar(labels, {
    ...marking,
    markEqual: () => marking.markEqual(),
    toggleLetters() {
      marking.letters = !marking.letters;
      marking.clear(`Selecting ${marking.letters ? "letters" : "words"}`);
    },
  });
  const root = div("span-editor", toolbar.bar, view.frame);
  const focus = () => view.content.focus({ preventScroll: true });
  let reported, drawn, queued;

  function draw(all) {
    if (!root.offsetWidth) return;
    if (all || drawn !== marking.spans) {
      view.drawSpans((drawn = marking.spans));
      onPaint?.();
    }
    view.drawSelection(marking.selection?.range, marking.selection?.head);
  }

  function changed(message) {
    const { label, letters, selection, past, future } = marking;
    toolbar.say(message);
    toolbar.update(label, letters, {
      remove: marking.canRemove(),
      equal: selection,
      undo: past.length,
      redo: future.length,
    });
    draw();
    if (reported !== marking.spans) onChange?.(toCodePoints((reported = marking.spans)));
    onSelect?.(selection && toCodePoints([selection.range])[0]);
  }

  function onKey(event) {
    const { target } = event;
    const mine = target === document.body ? lastUsedEditor === root : root.contains(target);
    const action = mine && keyAction(event, view, marking, labels, toolbar);
    if (!action) return;
    event.preventDefault();
    action();
  }

  function onScroll() {
    cancelAnimationFrame(queued);
    if (view.partial) queued = requestAnimationFrame(() => draw(true));
  }

  const listening = new AbortController();
  const resizes = new ResizeObserver(() => draw(true));
  addEventListener("keydown", onKey, { signal: listening.signal });
  addEventListener("scroll", onScroll, { signal: listening.signal, capture: true });
  resizes.observe(view.frame);
  watchPointer(view, marking);
  root.addEventListener("focusin", () => (lastUsedEditor = root));
  toolbar.bar.onclick = ({ target }) => target.closest("button") && focus();
  element.append(root);

  const setSpans = (given) => marking.reset((reported = toUtf16(given)));
  setSpans(spans);
  toolbar.say("Select words to mark them.");
  return {
    get spans() {
      return toCodePoints(marking.spans);
    },
    setSpans,
    focus,
    view,
    /** The words that are selected and still wait for a label. The keyboard's cursor is none. */
    unlabelled() {
      const { span, anchor, head, range } = marking.selection ?? {};
      const isCursor = marking.byKeys && anchor?.start === head?.start;
      return range && !span && !isCursor ? text.slice(range.start, range.end).slice(0, 60) : "";
    },
    deselect() {
      marking.byKeys = false;
      marking.clear();
    },
    destroy() {
      listening.abort();
      resizes.disconnect();
      root.remove();
    },
  };
}

/** Asks first if words in the editor are selected but have no label. */
export function maySave(editor) {
  const words = editor?.unlabelled();
  return !words || confirm(`“${words}” is selected, but has no label yet. Save without it?`);
}

export function guardUnlabelled(form, currentEditor) {
  form.addEventListener("submit", (event) => maySave(currentEditor()) || event.preventDefault());
}
