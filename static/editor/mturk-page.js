import { el } from "./dom.js";
import { withStorage } from "./draft.js";
import { mountWorkForm } from "./work-form.js";

const byId = (id) => document.getElementById(id);
const question = JSON.parse(byId("hit").textContent);
const { assignmentId, workerId, turkSubmitTo } = Object.fromEntries(
  new URLSearchParams(location.search),
);
const isPreview = !assignmentId || assignmentId === "ASSIGNMENT_ID_NOT_AVAILABLE";
const consentKey = `crowdspan terms ${workerId} ${question.termsKey}`;

// MTurk puts the answer into XML, which cannot hold every character.
const asciiJson = (value) =>
  JSON.stringify(value).replace(
    /[^ -~]/g,
    (unit) => "\\u" + unit.charCodeAt(0).toString(16).padStart(4, "0"),
  );

function handIn({ answers }) {
  if (isPreview) throw new Error("A preview cannot be submitted. Accept the HIT first.");
  const site = question.submitSites.find((each) => [each, `${each}/`].includes(turkSubmitTo));
  if (!site) throw new Error("This page was not opened by MTurk, so it cannot submit.");
  const field = (name, value) => el("input", { type: "hidden", name, value });
  const form = el(
    "form",
    { method: "post", action: `${site}/mturk/externalSubmit` },
    field("assignmentId", assignmentId),
    field("answers", asciiJson(answers)),
  );
  document.body.append(form);
  form.submit();
  // Success replaces this page unseen, so the draft stays in case the post fails.
  return new Promise((_, fail) => setTimeout(fail, 30_000, new Error("MTurk did not reply.")));
}

function startTask() {
  byId("terms").hidden = true;
  byId("task").hidden = false;
  byId("preview").hidden = !isPreview;
  byId("quiz").hidden = !question.isQuiz;
  byId("task").querySelector("details").open = isPreview || question.isQuiz;
  // A returned assignment's id goes to the next person, perhaps at the same computer.
  const draftKey = isPreview ? null : `crowdspan ${assignmentId} ${workerId}`;
  mountWorkForm(byId("work"), { ...question, draftKey }, handIn);
}

if (!question.termsKey || withStorage((storage) => storage.getItem(consentKey))) {
  startTask();
} else {
  byId("terms").hidden = false;
  byId("agree").onclick = () => {
    if (workerId) withStorage((storage) => storage.setItem(consentKey, "agreed"));
    startTask();
  };
}
