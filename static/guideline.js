// The span editor for a worked example. It follows the text box, and fills the hidden field.
import { createSpanEditor, guardUnlabelled } from "./editor/span-editor.js";

const { text: textBox, spans: field } = document.getElementById("example").elements;
const host = document.getElementById("example-editor");
const labels = JSON.parse(document.getElementById("labels").textContent);
let characters = [...textBox.value];
let editor;

/** Spans before and after an edit stay on their words. Those that it touches go. */
function carried(spans, before, after) {
  const shorter = Math.min(before.length, after.length);
  let head = 0;
  let tail = 0;
  while (head < shorter && before[head] === after[head]) head++;
  while (tail < shorter - head && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const shift = after.length - before.length;
  return spans.flatMap((span) => {
    if (span.end <= head) return span;
    if (span.start < before.length - tail) return [];
    return { ...span, start: span.start + shift, end: span.end + shift };
  });
}

function store(spans) {
  field.value = JSON.stringify(spans);
}

function mount(spans) {
  editor?.destroy();
  editor = createSpanEditor(host, { text: textBox.value, labels, spans, onChange: store });
  store(spans);
}

textBox.addEventListener("input", () => {
  const before = characters;
  characters = [...textBox.value];
  mount(carried(editor.spans, before, characters));
});

guardUnlabelled(field.form, () => editor);

const names = new Set(labels.map(({ name }) => name));
if (names.size) mount((JSON.parse(field.value || "[]") ?? []).filter(({ label }) => names.has(label)));
