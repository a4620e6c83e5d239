import { div, el } from "./dom.js";

const CONTEXT = 120; // characters on either side of a cluster

const isAt = ([start, end]) => (span) => span.start === start && span.end === end;
const chosenIn = (cluster, spans) => spans.filter((span) => cluster.some((at) => isAt(at)(span)));

/** A ticked candidate has an empty label until its type is chosen. */
function isOpen(cluster, { spans, dismissed }) {
  const chosen = chosenIn(cluster, spans);
  return chosen.length ? chosen.some(({ label }) => !label) : !dismissed.includes(cluster[0][0]);
}

function createCandidate(at, words, labels, answer, choose) {
  const own = () => answer.spans.find(isAt(at));
  const tick = el("input", { type: "checkbox" });
  const options = labels.map(({ name, key }) => new Option(key ? `${name} (${key})` : name, name));
  const type = el("select", { ariaLabel: `Type of ${words}` }, new Option("Type…", ""), ...options);
  const caption = el("bdi", { translate: false }, words);
  const row = div("vt-row", el("label", {}, tick, caption), type);
  tick.onchange = () => choose(at, tick.checked ? (labels[1] ? "" : labels[0].name) : null);
  type.onchange = () => choose(at, type.value || null);
  row.onkeydown = (event) => {
    const label = labels.find(({ key }) => key === event.key.toLowerCase());
    if (!label || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    choose(at, label.name);
  };
  function refresh() {
    tick.checked = Boolean(own());
    type.value = own()?.label ?? "";
    type.ariaInvalid = own()?.label === "";
    const label = labels.find(({ name }) => name === type.value);
    row.className = label ? `vt-row label-${label.color}` : "vt-row";
  }
  return { row, refresh };
}

/** The first candidate of a cluster is its largest. Where that starts names the cluster. */
function createCluster(cluster, points, labels, answer, edit) {
  const [left, right] = cluster[0];
  const words = (start, end) => points.slice(Math.max(start, 0), end).join("");
  const others = () => answer.dismissed.filter((start) => start !== left);
  function choose(at, label) {
    const spans = answer.spans.filter((span) => !isAt(at)(span));
    if (label !== null) spans.push({ start: at[0], end: at[1], label });
    edit({ spans, dismissed: others() });
  }
  const rows = cluster.map((at) => createCandidate(at, words(...at), labels, answer, choose));
  const none = el("input", { type: "checkbox" });
  none.onchange = () => {
    const chosen = chosenIn(cluster, answer.spans);
    const spans = answer.spans.filter((span) => !chosen.includes(span));
    edit({ spans, dismissed: none.checked ? [...others(), left] : others() });
  };
  const context = el(
    "legend",
    { dir: "auto", translate: false },
    (left > CONTEXT ? "…" : "") + words(left - CONTEXT, left),
    el("mark", {}, words(left, right)),
    words(right, right + CONTEXT) + (right + CONTEXT < points.length ? "…" : ""),
  );
  const caption = cluster[1] ? "None of these" : "Not an entity";
  const last = div("vt-row", el("label", {}, none, caption));
  const box = el("fieldset", { className: "vt-cluster" }, context, ...rows.map((r) => r.row), last);
  function refresh() {
    rows.forEach((row) => row.refresh());
    none.checked = answer.dismissed.includes(left);
    box.classList.toggle("vt-open", isOpen(cluster, answer));
  }
  return { box, refresh };
}

function moveBetweenTicks(event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step || event.target.type !== "checkbox") return;
  event.preventDefault();
  const ticks = [...event.currentTarget.querySelectorAll("input")];
  ticks[ticks.indexOf(event.target) + step]?.focus();
}

/** Choosing among candidates. `answer` is the listing's draft, and `edit(change)` changes it. */
export const verifyTask = {
  lacks: ({ clusters }, answer) =>
    clusters.some((cluster) => isOpen(cluster, answer)) &&
    "is not finished. Give each ticked expression a type, or say that there is none.",

  mount(host, { text, clusters }, labels, answer, edit) {
    const points = [...text];
    const parts = clusters.map((cluster) => createCluster(cluster, points, labels, answer, edit));
    const keys = el("span", { className: "vt-keys" }, " Keys: ↑ ↓ move, a type's key chooses it.");
    const ask = "Tick every expression that is a valid entity here, and choose its type.";
    const whole = el("p", { className: "vt-text", dir: "auto", translate: false }, text);
    const count = div("wf-count");
    host.append(div("", ask, keys), ...parts.map(({ box }) => box), count);
    if (points.length > CONTEXT) {
      host.prepend(el("details", {}, el("summary", {}, "The whole text"), whole));
    }
    host.onkeydown = moveBetweenTicks;
    const open = () => parts.filter((_, number) => isOpen(clusters[number], answer));
    return {
      focus: () => (open()[0] ?? parts[0]).box.querySelector("input").focus({ preventScroll: true }),
      refresh() {
        parts.forEach((part) => part.refresh());
        count.textContent = `${parts.length - open().length} of ${parts.length} decided`;
      },
    };
  },
};
