// A judge's task: number keys, text that is kept as it is typed, and the next task without a page load.
// Every form here also works with no script at all.
import { BOTH_TEXTS, takeIn, withSent } from "./drafts.js";

const SAVE_AFTER_MS = 800;
const RETRY_AFTER_MS = 3000;
const SLOW_AFTER_MS = 500;
const GIVE_UP_AFTER_MS = 30000;
const SIGNED_OUT = "You are signed out. Open your link again; what you typed is kept on this device.";
const NOT_DRAFTED = {
  409: "The study is not taking answers just now.",
  410: "You have submitted this one in another window, so this text is not saved.",
  413: "This is far too long to save. It is kept on this device.",
};
let saveTimer, retryTimer, sending = false, drafting = null;
let known = [];

// Storage can be switched off or full, and the page must work all the same.
const device = {
  get(key) { try { return JSON.parse(localStorage.getItem(key)); } catch { return null; } },
  set(key, value) { try { localStorage.setItem(key, JSON.stringify(value)); } catch {} },
  drop(key) { try { localStorage.removeItem(key); } catch {} },
};
const keptForm = () => document.querySelector("form[data-keep]");
const keyOf = (path = location.pathname) => `typed:${path}`;
const fieldsOf = (form) => [...form.elements].filter((each) => each.name && !["hidden", "submit"].includes(each.type));
const isTick = (field) => field.type === "radio" || field.type === "checkbox";
const say = (words) => document.querySelectorAll("[data-status]").forEach((each) => { each.textContent = words; });
const post = (address, body, headers) => fetch(address, { method: "POST", body, headers, signal: AbortSignal.timeout?.(GIVE_UP_AFTER_MS) });

function tell(form, words) {
  const news = form.querySelector("[data-news]");
  if (news) Object.assign(news, { textContent: words, hidden: false });
}

function keep(form, more) {
  const typed = { known, ...more };
  for (const field of fieldsOf(form)) {
    typed[field.name] ??= [];
    if (!isTick(field) || field.checked) typed[field.name].push(field.value);
  }
  device.set(keyOf(), typed);
}

function restore(form) {
  const typed = device.get(keyOf());
  known = (typed?.text && typed.known) || [form.elements.known?.value];
  if (!typed) return;
  if (typed.wasPressed) tell(form, "Your answer has not been submitted yet. Look it over, and press the button again.");
  for (const field of fieldsOf(form).filter((each) => each.name in typed)) {
    if (isTick(field)) field.checked = typed[field.name].includes(field.value);
    else field.value = typed[field.name][0];
    if (!isTick(field) && field.value) field.closest("form details")?.setAttribute("open", "");
  }
  if (typed.text && (typed.text[0] || form.elements.known.value)) saveSoon(form, 0);
}

// From here on, the server may hold the box's text as the draft.
function bodyOf(form, submitter) {
  const body = new URLSearchParams(new FormData(form, submitter));
  if (!form.dataset.draft) return body;
  body.delete("known");
  known.forEach((each) => body.append("known", each));
  known = withSent(known, form.elements.text.value);
  device.set(keyOf(), { ...device.get(keyOf()), known });
  return body;
}

function saveSoon(form, delay) {
  clearTimeout(saveTimer);
  if (form.dataset.draft) saveTimer = setTimeout(() => saveDraft(form), delay);
}

async function saveDraft(form) {
  if (!form.isConnected || sending) return;
  // One at a time, so that an older text never lands after a newer one.
  if (drafting) return saveSoon(form, SAVE_AFTER_MS);
  const key = keyOf(), box = form.elements.text, text = box.value, before = known, body = bodyOf(form);
  let response, stored;
  try {
    response = await (drafting = post(form.dataset.draft, body));
    stored = response.status === 200 ? (await response.json()).text : response.ok ? text : undefined;
  } catch {}
  drafting = null;
  if (!form.isConnected || sending) return;
  if (stored !== undefined) {
    known = [stored];
    if (stored !== text) {
      takeIn(box, stored, text);
      tell(form, BOTH_TEXTS);
    }
    if (box.value !== stored) {
      keep(form);
      return saveSoon(form, SAVE_AFTER_MS);
    }
    // The server's copy is now the one to show, here or on another device.
    const { text: _, ...rest } = device.get(key) ?? {};
    device.set(key, rest);
    say("Saved");
  } else if (!response || response.ok || response.status >= 500) {
    say("No connection. Your text is kept on this device.");
    saveSoon(form, RETRY_AFTER_MS);
  } else {
    known = before;
    say(NOT_DRAFTED[response.status] ?? SIGNED_OUT);
  }
}

async function send(form, submitter) {
  if (sending) return;
  sending = true;
  clearTimeout(saveTimer);
  clearTimeout(retryTimer);
  const from = location.pathname, body = bodyOf(form, submitter);
  const headers = form.matches("[data-keys]") ? { "X-Story": document.querySelector("#story")?.dataset.story ?? "" } : {};
  headers.Prefer = "return=representation";
  // The reply takes the form's place, with whatever was typed into it meanwhile.
  const lock = (isOn) => form.querySelectorAll("textarea").forEach((each) => { each.readOnly = isOn; });
  let response, html;
  lock(true);
  // A draft that landed after this would be taken for another device's.
  await drafting?.catch(() => {});
  try {
    response = await post(from, body, headers);
    html = await response.text();
  } catch {}
  lock(false);
  sending = false;
  if (html === undefined || response.status >= 500) {
    // Safe, because the same answer sent twice counts once.
    say("No connection. Leave this page open, and your answer will be sent as soon as there is one.");
    keep(form, { wasPressed: true });
    retryTimer = setTimeout(() => send(form, submitter), RETRY_AFTER_MS);
  } else if ([403, 404].includes(response.status)) say(SIGNED_OUT);
  else {
    const page = new DOMParser().parseFromString(html, "text/html");
    const isJoined = page.querySelector("[data-news]:not([hidden])");
    if (response.ok || isJoined) device.drop(keyOf(from));
    else keep(form);
    show(page, response);
  }
}

function show(page, response) {
  const task = page.querySelector("#task"), main = document.querySelector("main");
  if (!task && response.redirected) {
    sending = true;
    return location.assign(response.url);
  }
  const story = page.querySelector("#story");
  if (task && story?.dataset.story === document.querySelector("#story")?.dataset.story) {
    document.querySelector("#task").replaceWith(task);
  } else main.replaceWith(page.querySelector("main"));
  document.title = page.title;
  const address = response.redirected ? response.url : response.headers.get("Content-Location");
  if (address) {
    history.pushState(null, "", address);
    scrollTo(0, 0);
  }
  arrive({ moved: Boolean(address), swapped: true });
}

function arrive({ moved = true, swapped = false } = {}) {
  const form = keptForm(), shortcuts = document.querySelector("[data-shortcuts]");
  if (form) restore(form);
  if (shortcuts) shortcuts.checked = device.get("shortcuts") ?? true;
  const story = document.querySelector("#story");
  if (story && moved && matchMedia("(max-width: 56rem)").matches) story.open = !document.querySelector("[data-kind]");
  if (swapped) {
    // A screen reader then says the new question, or why this one was refused.
    const news = (!moved && document.querySelector("main .notice[role]")) || document.querySelector("h1");
    news.tabIndex = -1;
    news.focus({ preventScroll: true });
  }
}

document.addEventListener("input", ({ target }) => {
  if (target.matches("[data-shortcuts]")) return device.set("shortcuts", target.checked);
  if (!target.form?.matches("[data-keep]")) return;
  // An answer that waits for a connection must not go off half rewritten.
  clearTimeout(retryTimer);
  keep(target.form);
  say("");
  if (target.name === "text") saveSoon(target.form, SAVE_AFTER_MS);
});

document.addEventListener("submit", (event) => {
  if (event.defaultPrevented || !event.target.matches("[data-keep]")) return;
  event.preventDefault();
  send(event.target, event.submitter);
  setTimeout(() => sending && event.target.isConnected && say("Sending…"), SLOW_AFTER_MS);
});

document.addEventListener("keydown", (event) => {
  const form = document.querySelector("form[data-keys]"), submit = form?.querySelector("button.primary:enabled");
  if (!form || event.isComposing || event.altKey) return;
  const withControl = event.ctrlKey || event.metaKey;
  const typing = event.target.matches("textarea, input:not([type=radio], [type=checkbox])");
  const on = form.querySelector("[name=score]") && (device.get("shortcuts") ?? true) && !typing && !withControl;
  if (event.key === "Enter" && (withControl || (on && !event.target.closest("a, button, summary")))) {
    event.preventDefault();
    if (submit && !event.repeat) form.requestSubmit(submit);
  } else if (on && /^[1-9]$/.test(event.key) && !sending) {
    const option = form.querySelector(`[name=score][value="${event.key}"]:enabled`);
    option?.focus();
    option?.click();
  }
});

// Another tab can take the place of this one's copy on the device.
addEventListener("beforeunload", (event) => {
  const text = keptForm()?.dataset.draft ? keptForm().elements.text.value : "";
  if (!sending && text && text !== known[0] && text !== device.get(keyOf())?.text?.[0]) event.preventDefault();
});
addEventListener("popstate", () => location.hash || location.reload());
addEventListener("pageshow", () => { sending = false; });
arrive();
