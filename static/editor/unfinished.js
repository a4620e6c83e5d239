// Only this browser knows which of an annotator's expired HITs hold any work.
import { withStorage } from "./draft.js";

for (const notice of document.querySelectorAll("[data-draft]")) {
  const draft = withStorage((storage) => JSON.parse(storage.getItem(notice.dataset.draft)));
  notice.hidden = !draft || draft.untouched;
}
