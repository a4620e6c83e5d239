// The review page: which listing is shown, the keys, and what there is to say about it.
import { button, el } from "./editor/dom.js";
import { createSpanEditor } from "./editor/span-editor.js";
import { createQueue } from "./review-queue.js";
import { chip, createSuggestions } from "./review-suggestions.js";
import { keyOf } from "./review-work.js";

const RENEW_EVERY = 60_000;
const LONGEST_PAUSE = 60_000; // a longer time without a key or a click is not counted as work

const part = (name) => document.getElementById(`review-${name}`);
const setup = JSON.parse(part("setup").textContent);
const { labels, pages } = setup;
const queue = createQueue(setup);
const [behind, ahead] = [[], []]; // for going back, and forth again
const saved = new Set();
let work, editor, suggestions, trouble, moving;
let lastActive = performance.now();

function countTime() {
  const now = performance.now();
  if (work) work.seconds += Math.min(now - lastActive, LONGEST_PAUSE) / 1000;
  lastActive = now;
}

function show(next) {
  editor?.destroy();
  suggestions?.destroy();
  [work, editor, suggestions, lastActive] = [next, null, null, performance.now()];
  part("sheet").hidden = part("lanes").hidden = !work;
  part("end").hidden = !!work;
  part("title").textContent = work ? work.sheet.title || work.sheet.external_id : "";
  drawState();
  if (!work) return;
  const onChange = (spans) => {
    work.edit(spans);
    suggestions.draw();
    drawConflict();
  };
  editor = createSpanEditor(part("text"), { text: work.sheet.text, labels, spans: work.spans, onChange });
  const frame = part("text").querySelector(".se-frame");
  const parts = { frame, list: part("suggestions"), status: part("step") };
  suggestions = createSuggestions(work, { ...parts, labels, onDecide: redraw });
  part("note").value = work.note;
  scrollTo(0, 0);
  editor.focus();
  loadLanes();
  queue.preload([work, ...ahead]);
}

function redraw() {
  editor.setSpans(work.spans);
  editor.focus();
  suggestions.draw();
  drawState();
}

const failed = () => [...queue.unsaved].filter((each) => each.failure);

function drawState() {
  const notice = (tone, ...children) => el("p", { className: `notice ${tone}` }, ...children);
  const { held_by: holder, simulated, review } = work?.sheet ?? {};
  const failure = (each) =>
    notice("error", `${each.sheet.external_id} is not saved. ${each.failure} Your work is kept`,
      each === work ? "." : ", and comes up next.");
  const notices = [
    trouble && notice("error", trouble),
    ...failed().map((each) => !(each === work && each.conflict) && failure(each)),
    holder && notice("warning", `${holder} is working on this listing.`),
    simulated && notice("warning", "Simulated answers from a rehearsal are among those on this listing."),
    work?.fromDraft && notice("", "Your unsaved changes are back. ", button(discardDraft, "Discard them")),
    review && notice("", `Reviewed by ${review.reviewer ?? "an expert"}. `, el("bdi", {}, review.note)),
  ];
  part("notices").replaceChildren(...notices.filter(Boolean));
  part("tally").textContent = saved.size ? `${saved.size} saved` : "";
  Object.assign(part("history"), { hidden: !review, href: `${pages}history/${work?.id}/` });
  part("back").disabled = !behind.length;
  part("skip").disabled = !work;
  part("save").disabled = !work && !failed().length;
  drawConflict();
}

function drawConflict() {
  const [panel, theirs] = [part("conflict"), work?.conflict];
  panel.hidden = !theirs;
  if (!theirs) return;
  panel.firstElementChild.textContent =
    `${theirs.reviewer ?? "Someone"} saved this listing meanwhile. Choose a version, change it if you like, and save.`;
  const keys = new Set(theirs.spans.map(keyOf));
  const groups = [
    work.spans.filter((span) => !keys.has(keyOf(span))),
    theirs.spans.filter((span) => !work.has(span)),
    theirs.spans.filter(work.has),
  ];
  const characters = [...work.sheet.text];
  panel.querySelectorAll("dd").forEach((cell, i) => {
    const chips = groups[i].map((span) => chip(characters, labels, span));
    cell.replaceChildren(...(chips.length ? chips : ["nothing"]));
  });
}

function settleConflict({ target }) {
  if (!target.matches("button")) return;
  const theirs = work.conflict;
  Object.assign(work, { replaces: theirs.id, conflict: null, failure: null });
  work.sheet.review = theirs;
  if (target.name === "theirs") work.replaceAll(theirs.spans);
  else {
    // The alternatives that they accepted hold for the spans that both versions have.
    const byKey = new Map(theirs.spans.map((span) => [keyOf(span), span]));
    work.replaceAll(work.spans.map((span) => byKey.get(keyOf(span)) ?? span));
  }
  redraw();
}

function discardDraft() {
  work.replaceAll(work.sheet.review?.spans ?? work.sheet.spans);
  Object.assign(work, { replaces: work.sheet.review?.id ?? null, decided: [], fromDraft: false });
  work.dropDraft();
  redraw();
}

function showEnd({ skipped, held, in_label_studio: out }) {
  const bringBack = () => move(() => queue.unskip().then(advance));
  part("end").replaceChildren(
    "Nothing more waits for you. ",
    held ? `Other experts hold ${held}. ` : "",
    out ? `Label Studio has ${out}. ` : "",
    skipped ? button(bringBack, `Bring back the ${skipped} that you skipped`) : "",
    " ",
    part("onward").content.cloneNode(true),
  );
  show(null);
}

/** One move at a time: a key pressed while a listing loads must not act on it unseen. */
async function move(action) {
  if (moving) return;
  [moving, trouble] = [true, null];
  try {
    await action();
  } catch (error) {
    trouble = error.message;
    if (!work) part("end").replaceChildren(button(() => move(advance), "Go on with the queue"));
  }
  moving = false;
  drawState();
}

async function advance() {
  const left = work;
  const again = failed().find((each) => each !== left) ?? ahead.pop();
  if (left) behind.push(left);
  if (again) return show(again);
  show(null);
  part("end").textContent = "Loading…";
  const next = await queue.next();
  if (next.work) show(next.work);
  else if (failed().length) show(failed()[0]);
  else showEnd(next.end);
}

function save() {
  if (work?.conflict) return part("conflict").querySelector("button").focus();
  const saving = work;
  if (saving) {
    queue.save(saving).then(() => {
      if (!saving.failure) saved.add(saving.id);
      drawState();
    });
  }
  return advance();
}

function skip() {
  if (!work) return;
  queue.unsaved.delete(work);
  work.failure = null;
  queue.skip(work).catch(() => {}); // at worst, it is served again
  return advance();
}

function back() {
  const earlier = behind.findLast((each) => each !== work);
  if (!earlier) return;
  behind.length = behind.lastIndexOf(earlier);
  if (work) ahead.push(work);
  show(earlier);
  renew();
}

function renew() {
  if (!document.hidden) queue.hold(work).then(drawState, () => {}); // a save would tell
}

async function loadLanes() {
  const [panel, shown] = [part("lanes"), work];
  if (!panel.open || !shown) return;
  panel.lastElementChild.textContent = "Loading…";
  const response = await fetch(`${pages}lanes/${shown.id}/`).catch(() => null);
  const html = response?.ok && !response.redirected ? await response.text() : "The server did not answer.";
  if (shown === work) panel.lastElementChild.innerHTML = html; // the server escapes users' text
}

function toggle(panel) {
  panel.open = !panel.open;
  if (panel.open) panel.scrollIntoView({ block: "nearest" });
  else scrollTo(0, 0);
}

function travel(way) {
  way();
  redraw();
}

/** No label can have one of these keys: labels take digits and letters. */
function keyAction(event) {
  const { key, target, shiftKey, repeat } = event;
  const command = (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
  const once = (action) => () => repeat || action();
  if (command && key === "Enter") return once(() => move(save));
  if (target.matches("input")) return;
  if (command) {
    // The editor's own history would not know of accepted suggestions.
    const way = { z: shiftKey ? work?.redo : work?.undo, y: work?.redo }[key.toLowerCase()];
    return way && (() => travel(way));
  }
  if (key === " " && target.matches("button, summary")) return;
  return {
    " ": () => suggestions?.step(shiftKey ? -1 : 1),
    "+": once(() => suggestions?.decide(true)),
    "-": once(() => suggestions?.decide(false)),
    ">": once(() => move(skip)),
    "<": once(() => move(back)),
    "@": () => toggle(part("lanes")),
    "#": () => toggle(part("guideline")),
  }[key];
}

function onKey(event) {
  countTime();
  const action = keyAction(event);
  if (!action) return;
  event.preventDefault();
  event.stopPropagation();
  action();
}

addEventListener("keydown", onKey, { capture: true });
addEventListener("pointerdown", countTime, { capture: true });
addEventListener("beforeunload", (event) => queue.unsaved.size && event.preventDefault());
document.addEventListener("visibilitychange", renew);
setInterval(renew, RENEW_EVERY);
for (const [name, action] of Object.entries({ save, skip, back })) part(name).onclick = () => move(action);
part("conflict").onclick = settleConflict;
part("lanes").ontoggle = loadLanes;
part("note").oninput = ({ target }) => {
  work.note = target.value;
  work.keepDraft();
};
show(null);
move(async () => (setup.listing ? show(await queue.open(setup.listing)) : advance()));
