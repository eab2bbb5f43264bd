// The review page: keeps marks as they are typed, takes keys, and reports active time.

const form = document.querySelector("#review");
const passages = [...form.querySelectorAll("[data-passage]")];
const kept = document.querySelector("#kept");

function bodyWith(values) {
  const body = new URLSearchParams(values);
  body.set("csrfmiddlewaretoken", form.elements.csrfmiddlewaretoken.value);
  return body;
}

// Saving as typed. One request at a time, so that an older text never lands after a newer one.

const PAUSE_BEFORE_SAVING = 400;
const PAUSE_AFTER_FAILURE = 3000;
const unsaved = new Set();
// Those that hold other words in another tab. Only a button can save them, since the page must then show both.
const typedTwice = new Set();
// A request that may have arrived. It is sent again as it was, or newer words would take it for another tab's.
let unanswered = null;
let saving = null;
let timer;
let submitting = false;
let wasHeldBack = false;

const isKept = () => !unsaved.size && !unanswered;

function nextRequest() {
  const entries = [...unsaved];
  const body = bodyWith({ seen: form.elements.seen.value, baseline: form.elements.baseline.value });
  for (const control of entries.flatMap((entry) => [...entry.querySelectorAll("[name]")])) {
    if (control.type !== "radio" || control.checked) body.append(control.name, control.value);
  }
  unsaved.clear();
  return { entries, body };
}

// True if the server took it.
async function send({ entries, body }) {
  const response = await fetch(form.dataset.keep, { method: "POST", body, redirect: "manual" }).catch(() => null);
  // By passage, the digest of each mark that is now stored.
  const digests = await response?.json().then((reply) => reply.kept, () => null);
  if (!digests && (!response || response.ok || response.status > 500)) return false;
  unanswered = null;
  for (const entry of entries) {
    const digest = digests?.[entry.querySelector("[name=passage]").value];
    if (digest === undefined) (digests ? typedTwice : unsaved).add(entry);
    else {
      entry.querySelector("[name$='-known']").value = digest;
      typedTwice.delete(entry);
    }
  }
  return Boolean(digests);
}

function sayNotKept() {
  const cause = "the server is not answering, or you are signed out.";
  kept.textContent = wasHeldBack
    ? `Nothing was done: ${cause} Leave this page open, and press again when it says “Kept as typed”.`
    : `Not kept yet: ${cause} Trying again…`;
}

async function saveEntries() {
  const worked = await send((unanswered ??= nextRequest()));
  wasHeldBack &&= !worked;
  if (!worked) sayNotKept();
  else if (typedTwice.size) kept.textContent = "Not kept yet: you typed here in another tab too. Save changes shows both.";
  else if (isKept()) kept.textContent = "Kept as typed";
  saving = null;
  timer = setTimeout(save, worked ? 0 : PAUSE_AFTER_FAILURE);
  return worked;
}

function save() {
  if (!saving && !submitting && !isKept()) saving = saveEntries();
  return saving;
}

form.addEventListener("input", ({ target }) => {
  const entry = target.closest("[data-passage], [data-entry]");
  unsaved.add(entry);
  submitting = false;
  // An entry left untouched here gives way to what was typed into it in another tab.
  const digest = entry.querySelector("[name$='-untouched']");
  if (digest) digest.name = digest.name.replace(/untouched$/, "known");
  if (target.closest(".when-edit")) entry.dataset.typed = "";
  kept.textContent = "";
  clearTimeout(timer);
  timer = setTimeout(save, PAUSE_BEFORE_SAVING);
});

// What is typed is on this page alone until it is kept, so a button waits for that.
let pressed = null;
form.addEventListener("submit", async (event) => {
  submitting = isKept();
  if (submitting) return;
  event.preventDefault();
  const isWaiting = Boolean(pressed);
  pressed = event.submitter;
  if (isWaiting) return;
  const worked = await save();
  const button = pressed;
  pressed = null;
  wasHeldBack = !worked;
  if (worked) form.requestSubmit(button);
  else sayNotKept();
});

// The second click of a double click would be answered as a stale decision.
form.addEventListener("click", (event) => event.detail > 1 && event.target.closest("button") && event.preventDefault());

window.addEventListener("pageshow", () => (submitting = false));
window.addEventListener("beforeunload", (event) => {
  if (submitting || (isKept() && !typedTwice.size)) return;
  save();
  event.preventDefault();
});

// Keys

function goTo(passage) {
  passage.focus({ preventScroll: true });
  passage.scrollIntoView({ block: "nearest" });
}

function goToButtons() {
  form.querySelector(".verdict button").focus();
}

function goOn(passage) {
  const next = passages[passages.indexOf(passage) + 1];
  if (next) goTo(next);
  else goToButtons();
}

function choose(passage, decision) {
  const radio = passage?.querySelector(`input[value="${decision}"]`);
  if (!radio) return;
  radio.click();
  const box = passage.querySelector(`.when-${decision} textarea`);
  if (box) box.focus();
  else goOn(passage);
}

// After an edit, accepting means the edited words.
function accept(passage) {
  if (passage?.matches("[data-typed]:has([value=edit]:checked)")) goOn(passage);
  else choose(passage, "accept");
}

function comment(passage) {
  if (!passage) return;
  const selection = getSelection();
  const quoted = passage.contains(selection.anchorNode) ? selection.toString().trim() : "";
  const details = passage.querySelector("[data-comment]");
  const box = details.querySelector("textarea");
  details.open = true;
  if (quoted) box.value += `“${quoted}” `;
  box.focus();
}

const KEYS = {
  j: goOn,
  k: (passage) => passages.length && goTo(passages.at(passage ? Math.max(passages.indexOf(passage) - 1, 0) : -1)),
  f: (passage) => {
    const next = [...passages.slice(passages.indexOf(passage) + 1), ...passages].find((each) => "flagged" in each.dataset);
    if (next) goTo(next);
  },
  a: accept,
  e: (passage) => choose(passage, "edit"),
  r: (passage) => choose(passage, "reject"),
  b: (passage) => choose(passage, "redo"),
  c: comment,
  g: goToButtons,
};

// Heard on the form only, so that a single key does nothing while the focus is elsewhere (WCAG 2.1.4).
form.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const passage = event.target.closest("[data-passage]");
  if (event.target.matches("textarea, select, input:not([type=radio])")) {
    if (event.key === "Escape") (passage ?? form).focus({ preventScroll: true });
  } else if (KEYS[event.key]) {
    event.preventDefault();
    KEYS[event.key](passage);
  }
});

form.tabIndex = -1;
form.focus({ preventScroll: true });

// Active time: the page is in view, and has been touched within the last minute.

const IDLE_AFTER = 60_000;
const REPORT_EVERY = 10_000;
let touchedAt = performance.now();
let countedTo = touchedAt;
let inView = !document.hidden;
let active = 0;

function count() {
  const now = performance.now();
  if (inView) active += Math.max(0, Math.min(now, touchedAt + IDLE_AFTER) - countedTo);
  countedTo = now;
  inView = !document.hidden;
}

function report(more) {
  count();
  const body = bodyWith({ active: Math.round(active), state: form.dataset.state, ...more });
  active = 0;
  return body;
}

for (const touch of ["keydown", "pointerdown", "pointermove", "scroll"]) {
  document.addEventListener(touch, () => (count(), (touchedAt = countedTo)), { passive: true });
}
document.addEventListener("visibilitychange", count);
// By the time that this page is hidden, the next has opened and restarted the server's clock.
form.addEventListener("submit", () => submitting && navigator.sendBeacon(form.dataset.attend, report()));
window.addEventListener("pagehide", () => navigator.sendBeacon(form.dataset.attend, report({ leaving: "" })));

setInterval(async () => {
  const sent = fetch(form.dataset.attend, { method: "POST", body: report() });
  const news = await sent.then((response) => response.json()).catch(() => null);
  if (!news) return;
  const colleagues = document.querySelector("#colleagues");
  document.querySelector("#outdated").hidden = !news.outdated;
  colleagues.hidden = !news.colleagues.length;
  const names = colleagues.querySelector("span");
  if (names.textContent !== news.colleagues.join(", ")) names.textContent = news.colleagues.join(", ");
}, REPORT_EVERY);
