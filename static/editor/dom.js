/** Strings among the children become text nodes, never markup. */
export function el(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export const div = (className, ...children) => el("div", { className }, ...children);

export const button = (onclick, ...children) =>
  el("button", { type: "button", onclick }, ...children);
