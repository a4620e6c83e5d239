import { mountWorkForm } from "./work-form.js";

const pageHit = JSON.parse(document.getElementById("hit").textContent);

async function postAnswers(payload) {
  const timeout = new AbortController();
  setTimeout(() => timeout.abort(), 30_000);
  const response = await fetch(pageHit.submitUrl, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(payload),
    signal: timeout.signal,
  }).catch(() => null);
  const reply = await response?.json().catch(() => null);
  if (response?.ok && reply?.next) return location.replace(reply.next);
  if (response?.status === 409 && reply?.next) {
    throw Object.assign(new Error(reply.detail), { next: reply.next });
  }
  // A refusal says why, and so does a server whose database is busy or whose disk is full.
  if (response?.status >= 400 && typeof reply?.detail === "string") {
    throw new Error(`Not submitted: ${reply.detail.replace(/[^.!?]$/, "$&.")}`);
  }
  throw new Error("Could not submit: no proper reply from the server.");
}

mountWorkForm(document.getElementById("work"), pageHit, postAnswers);
