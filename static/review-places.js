// A group's first box ticks all of its places.
for (const all of document.querySelectorAll("[data-all]")) {
  all.onchange = () => {
    for (const box of all.closest("fieldset").elements) box.checked = all.checked;
  };
}
