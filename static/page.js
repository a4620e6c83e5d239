// The few behaviours that pages ask for through data attributes.

document.addEventListener("click", async (event) => {
  const button = event.target.closest("button");
  if (button?.dataset.confirm && !confirm(button.dataset.confirm)) event.preventDefault();
  for (const [name, value] of Object.entries(JSON.parse(button?.dataset.preset ?? "{}"))) {
    button.form.elements[name].value = value;
  }
  if (button && "copy" in button.dataset) {
    const field = button.previousElementSibling;
    field.select();
    // Without HTTPS there is no clipboard; the text is at least selected.
    await navigator.clipboard?.writeText(field.value);
    button.textContent = navigator.clipboard ? "Copied" : "Selected";
  }
});

// A form is sent once. The second half of a double click would send it again or, if the next page
// has come by then, press whatever button stands there.
const RETRY_AFTER_MS = 5000; // a download or a stopped load leaves the page in place
let sentAt = -Infinity;
addEventListener("pageshow", () => (sentAt = -Infinity));
document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (event.detail > 1 && button?.type === "submit" && button.form?.method === "post") {
    event.preventDefault();
    event.stopPropagation();
  }
}, { capture: true });
document.addEventListener("submit", (event) => {
  if (event.defaultPrevented || event.target.method !== "post") return;
  if (performance.now() - sentAt < RETRY_AFTER_MS) event.preventDefault();
  else sentAt = performance.now();
});

document.addEventListener("keydown", (event) => {
  const typing = event.target.closest("input, textarea, select");
  if (typing || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const control = document.querySelector(`[data-key="${CSS.escape(event.key)}"]`);
  if (!control) return;
  event.preventDefault();
  control.focus();
  control.click();
});

// A wide table with no link in it could not otherwise be scrolled by keyboard.
function focusableTables() {
  for (const box of document.querySelectorAll(".scroll:not(:has(a, button))")) box.tabIndex = 0;
}
focusableTables();
document.addEventListener("htmx:afterSettle", focusableTables);

for (const tab of document.querySelectorAll('.tabs [aria-current="true"]')) {
  tab.parentElement.scrollTo({ left: tab.offsetLeft + (tab.offsetWidth - innerWidth) / 2 });
}
