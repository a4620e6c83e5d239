// Uncertain and minority spans: outlined in the text, and listed beside it.
import { button, div, el } from "./editor/dom.js";
import { offsetConverter } from "./editor/units.js";
import { keyOf } from "./review-work.js";

export function chip(characters, labels, { start, end, label }) {
  const color = labels.find(({ name }) => name === label)?.color ?? 7;
  const words = characters.slice(start, Math.min(end, start + 80)).join("");
  return el("span", { className: `chip label-${color}` }, el("bdi", {}, words), " ", el("small", {}, label));
}

/** The place in the editor's text, which is cut into many nodes, of a span in UTF-16. */
function rangeOf(content, { start, end }) {
  const range = new Range();
  let offset = 0;
  for (const node of content.childNodes) {
    if (offset <= start) range.setStart(node, Math.min(start - offset, node.length));
    if (offset < end) range.setEnd(node, Math.min(end - offset, node.length));
    offset += node.length;
  }
  return range;
}

export function createSuggestions(work, { frame, list, status, labels, onDecide }) {
  const { text, suggestions, answers } = work.sheet;
  const characters = [...text];
  const ranges = offsetConverter(text).toUtf16(suggestions).map((span) => rangeOf(frame.lastChild, span));
  const layer = Object.assign(div("se-layer"), { ariaHidden: true });
  frame.prepend(layer);
  const isOpen = (span) => !work.decided.includes(keyOf(span));
  const support = ({ votes, confidence }) =>
    `${votes} of ${answers}${confidence === null ? "" : `, ${Math.round(confidence * 100)}% sure`}`;
  let index = suggestions.findIndex(isOpen);

  function outline() {
    const origin = frame.getBoundingClientRect();
    const boxes = suggestions.flatMap((span, i) => {
      if (i !== index && !isOpen(span)) return [];
      return [...ranges[i].getClientRects()].map(({ x, y, width, height }) => {
        const box = div(i === index ? "suggested current" : "suggested");
        const sides = { left: x - origin.x, top: y - origin.y, width, height };
        for (const side in sides) box.style[side] = `${sides[side]}px`;
        return box;
      });
    });
    layer.replaceChildren(...boxes);
  }

  function row(span, i) {
    const choice = (sign, name, accepted) =>
      Object.assign(button(() => decide(accepted, i), sign), { ariaLabel: name, title: name, tabIndex: -1 });
    const state = work.has(span) ? "marked" : "not marked";
    const about = el("div", {}, chip(characters, labels, span), el("small", {}, `${support(span)}; ${state}`));
    const properties = { className: isOpen(span) ? "" : "decided", ariaCurrent: i === index };
    return el("li", properties, about, choice("+", "Accept", true), choice("−", "Dismiss", false));
  }

  function draw() {
    const [open, span] = [suggestions.filter(isOpen).length, suggestions[index]];
    const summary = suggestions.length ? `${open} of ${suggestions.length} suggestions open.` : "No suggestions.";
    const spoken = span ? ` ${chip(characters, labels, span).textContent}, ${support(span)}` : "";
    status.replaceChildren(summary, el("span", { className: "skip" }, spoken));
    list.replaceChildren(...suggestions.map(row));
    outline();
  }

  function go(to) {
    index = to;
    draw();
    if (index < 0) return;
    list.scrollTop = list.children[index].offsetTop - list.clientHeight / 2;
    layer.querySelector(".current")?.scrollIntoView({ block: "nearest" });
  }

  function decide(accepted, at = index) {
    if (at < 0) return;
    work.decide(suggestions[at], accepted);
    onDecide();
    const later = suggestions.findIndex((span, i) => i > at && isOpen(span));
    go(later < 0 ? suggestions.findIndex(isOpen) : later);
  }

  function step(direction) {
    const count = suggestions.length;
    if (count) go(index < 0 && direction < 0 ? count - 1 : (index + direction + count) % count);
  }

  const resizes = new ResizeObserver(outline);
  resizes.observe(frame);
  draw();
  return { draw, step, decide, destroy: () => resizes.disconnect() };
}
