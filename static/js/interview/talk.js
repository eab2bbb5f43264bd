// The interview's page. One loop does all the talking to the server, so requests never overtake each other, and
// whatever a lost connection leaves unsent is simply still to do.

import { BOTH_TEXTS, takeIn, withSent } from "../drafts.js";
import { Unsent } from "./unsent.js";
import { Voice } from "./voice.js";

const POLL = 150;
const SAVE_EVERY = 2000;
const TICK_EVERY = 10000;
const RETRY_AFTER = 2000;
const GIVE_UP_AFTER = 60000;
// With no key pressed and no word spoken for this long, they count as away and the question's clock stops.
const AWAY_AFTER = 60000;
const CLOSING = ["answer", "skip"];

const part = (id) => document.getElementById(id);
const form = part("talk");
const box = part("text");
const address = form.getAttribute("action");
const unsent = new Unsent(form.dataset.participant);

let state = { turn: undefined };
// The recordings whose words are in the box.
let used = new Set();
let isSaved = true;
let known = [];
// The button that was pressed and has not been carried out yet.
let wish = null;
let wantsWarmUp = false;
let isClockRunning = false;
let touchedAt = Date.now();
let sentAt = 0;
let wake = () => {};

class Refused extends Error {}

const voice = new Voice({
  turn: () => state.turn,
  touch: () => (touchedAt = Date.now()),
  wake: () => recordings("waiting").length || unsent.pieces.length || !part("offline").hidden || wake(),
  warmUp: () => (wantsWarmUp = true),
  complain,
  greeting: () => state.greeting,
  fetchSound: (query) => request(`${state.turn}/voice/${query}`, ""),
  addPiece(wav) {
    unsent.addPiece(state.turn, wav);
    wake();
  },
});

function request(path, body) {
  return fetch(address + path, {
    method: body === undefined ? "GET" : "POST",
    body,
    headers: { Accept: "application/json", "X-CSRFToken": form.elements.csrfmiddlewaretoken.value },
    signal: AbortSignal.timeout?.(GIVE_UP_AFTER),
  });
}

async function exchange(path, body) {
  const response = await request(path, body);
  const isJson = response.headers.get("Content-Type") === "application/json";
  if (response.ok && isJson) return response.json();
  if (isJson) throw Object.assign(new Refused((await response.json()).error), { hasMovedOn: response.status === 409 });
  if (response.redirected) return { leave: form.dataset.home };
  if (response.status === 404) throw new Refused("This link no longer works. Please use your newest link, or ask the research team for it.");
  if (response.status === 403) throw new Refused("This page is out of date. Please reload it; your answer is kept on this device.");
  throw new Error(response.statusText);
}

async function send(action) {
  const text = box.value;
  const fields = new URLSearchParams({ do: action, turn: state.turn });
  // A window that was left open must not write its old draft over one made elsewhere.
  if (!isSaved || action === "answer") fields.set("text", text);
  const isDraft = !isSaved && ["tick", "away", "pause"].includes(action);
  if (isDraft || CLOSING.includes(action)) known.forEach((each) => fields.append("known", each));
  if (isDraft) {
    known = withSent(known, text);
    markSaved(false);
  }
  used.forEach((id) => fields.append("used", id));
  sentAt = Date.now();
  const next = await exchange("", fields);
  isClockRunning = action === "tick";
  const isUnchanged = box.value === text;
  if (isDraft && next.turn === state.turn) takeStored(next.draft, text);
  if (action !== "hear-again") markSaved(isUnchanged);
  return next;
}

function takeStored(stored, sent) {
  known = [stored];
  // The server trims a draft, and mends broken characters.
  const words = (text) => text.replace(/[^\p{L}\p{N}]/gu, "");
  if (words(stored) === words(sent)) return;
  takeIn(box, stored, sent);
  complain(`${BOTH_TEXTS} Nothing has been sent yet.`);
}

function markSaved(saved) {
  isSaved = saved;
  if (saved) unsent.draft = null;
  else keepOnDevice();
  part("saved").textContent = saved && box.value ? "Draft saved" : "";
}

function keepOnDevice() {
  unsent.draft = { turn: state.turn, text: box.value, used: [...used], known, wasPressed: wish === "answer" };
}

function complain(message) {
  part("problem").textContent = message;
  part("problem").hidden = !message;
}

function recordings(inState) {
  return (state.recordings ?? []).filter((recording) => recording.state === inState);
}

function show(next) {
  if (next.leave) {
    if (!isSaved && state.turn) return;
    wish = "left";
    return location.assign(next.leave);
  }
  const isNew = next.turn !== state.turn;
  const isReworded = next.question !== state.question;
  state = next;
  part("place").textContent = `Question ${state.block} of ${state.blocks}`;
  part("progress").value = state.block - 1;
  if (isNew || isReworded) {
    part("asker").textContent = `The AI interviewer${state.turn ? (state.is_follow_up ? " follows up" : " asks") : ""}`;
    part("question").textContent = state.question ?? "One moment…";
  }
  if (isNew) startTurn();
  collectWords();
  part("unheard").hidden = !recordings("failed").length;
}

async function offerLeftover({ turn, text, wasPressed }) {
  part("leftover-text").textContent = text;
  // Its question is closed, so the server takes it only if it has this very answer already.
  const again = () => exchange("", new URLSearchParams({ do: "answer", turn, text })).then(() => true, () => false);
  part("leftover").hidden = Boolean(wasPressed) && (await again());
}

function startTurn() {
  const kept = unsent.draft;
  const isOurs = kept && kept.turn === state.turn;
  if (kept?.text && !isOurs) offerLeftover(kept);
  form.elements.turn.value = state.turn ?? "";
  box.value = isOurs ? kept.text : state.draft ?? "";
  used = new Set(isOurs ? kept.used : []);
  known = (isOurs && kept.known) || [state.draft ?? ""];
  if (isOurs && kept.wasPressed) complain("Your answer has not been sent yet. Look it over, and press Send again.");
  setWish(null);
  markSaved(!isOurs);
  isClockRunning = false;
  touchedAt = Date.now();
  voice.finish();
  if (voice.isOn) voice.ask();
  else if (state.turn && matchMedia("(hover: hover)").matches) box.focus();
  window.scrollTo(0, 0);
}

// The captions: what was heard goes into the box, in the order in which it was said.
function collectWords() {
  for (const { id, state: progress, text } of state.recordings ?? []) {
    if (progress === "waiting") break;
    if (progress !== "heard" || used.has(id)) continue;
    used.add(id);
    const { selectionStart, selectionEnd, value } = box;
    if (text) box.value += (value && !/\s$/.test(value) ? " " : "") + text;
    if (selectionStart < value.length) box.setSelectionRange(selectionStart, selectionEnd);
    else box.scrollTop = box.scrollHeight;
    markSaved(false);
  }
}

function setWish(next) {
  wish = next;
  part("answering").disabled = !state.turn || CLOSING.includes(wish);
  if (CLOSING.includes(wish)) part("saved").textContent = "Sending…";
}

async function sendPiece(piece) {
  try {
    const next = await exchange(`${piece.turn}/recordings/${piece.id}/`, piece.wav);
    unsent.dropPiece(piece);
    show(next);
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    // If the form has changed or the link was replaced, the piece is kept for when they are back.
    if (!error.hasMovedOn) show(await (isSaved ? exchange("") : send("tick")));
    if (wish === "left") return;
    unsent.dropPiece(piece);
    throw new Refused(`Some of what you said could not be taken. ${error.message}`);
  }
}

async function carryOut() {
  const action = wish;
  if (action === "answer" && recordings("failed").length && !confirm("Send it without the part that could not be turned into text?")) {
    setWish(null);
    return voice.listen();
  }
  const next = await send(action);
  if (action === "pause") return show({ leave: form.dataset.home });
  if (action !== "hear-again") part("leftover").hidden = true;
  complain("");
  setWish(null);
  show(next);
}

// Does the most urgent thing. Returns how long to rest afterwards.
async function step() {
  if (wish === "skip") unsent.pieces.forEach((piece) => unsent.dropPiece(piece));
  if (unsent.pieces.length) {
    await sendPiece(unsent.pieces[0]);
    return 0;
  }
  const isHearing = recordings("waiting").length > 0;
  if (voice.hasEnded && !isHearing && !wish) {
    const isWhole = box.value.trim() && !recordings("failed").length;
    if (isWhole) press("answer");
    else voice.listen(box.value.trim() || recordings("failed").length ? "" : "No words came through. ");
  }
  const isHere = voice.mode !== "checking" && (voice.isOn || !document.hidden) && Date.now() - touchedAt < AWAY_AFTER;
  const since = Date.now() - sentAt;
  if (wish && !(wish === "answer" && isHearing)) await carryOut();
  else if (state.turn && !isSaved && since > SAVE_EVERY) show(await send(isHere ? "tick" : "away"));
  else if (state.turn && isHere && (!isClockRunning || since > TICK_EVERY)) show(await send("tick"));
  else if (state.turn && !isHere && isClockRunning) show(await send("away"));
  else if (!state.turn || isHearing) show(await exchange(""));
  else if (wantsWarmUp) {
    wantsWarmUp = false;
    await exchange("", new URLSearchParams({ do: "warm" }));
  }
  return !state.turn || recordings("waiting").length || wish ? POLL : 500;
}

function press(action) {
  if (action !== "hear-again") voice.finish();
  setWish(action);
  wake();
}

async function recover(error) {
  part("offline").hidden = error instanceof Refused;
  if (!(error instanceof Refused)) return wish === "answer" && keepOnDevice();
  complain(error.message);
  // Saving a refused answer as a draft brings in any from another device.
  const isToSave = CLOSING.includes(wish) && !error.hasMovedOn;
  setWish(null);
  markSaved(isSaved && !isToSave);
  if (voice.mode === "waiting" && state.turn) voice.listen();
  if (error.hasMovedOn) {
    const next = await exchange("").catch(() => null);
    if (next?.leave && !isSaved) complain(`${error.message} Copy your words if you need them, then reload this page.`);
    if (next) show(next);
  }
}

box.addEventListener("input", () => {
  touchedAt = Date.now();
  // Someone who is mending a caption has not finished.
  voice.hasSpoken = false;
  markSaved(false);
});
document.addEventListener("pointerdown", () => (touchedAt = Date.now()));
document.addEventListener("visibilitychange", () => {
  touchedAt = Date.now();
  wake();
});
window.addEventListener("online", () => wake());
window.addEventListener("pagehide", () => voice.finish());
window.addEventListener("pageshow", (event) => event.persisted && location.reload());
part("hear-again").onclick = () => press("hear-again");
form.addEventListener("submit", (event) => {
  event.preventDefault();
  const action = event.submitter?.value ?? "answer";
  if (action === "skip" && box.value.trim() && !confirm("Skip this question, and drop what you have said to it?")) return;
  press(action);
});

// Anything typed before this script ran is theirs too.
const first = JSON.parse(part("state").textContent);
if (first.turn && box.value !== box.defaultValue) unsent.draft = { turn: first.turn, text: box.value, used: [] };
show(first);
await unsent.load();
while (wish !== "left") {
  let rest = RETRY_AFTER;
  try {
    rest = await step();
    part("offline").hidden = true;
  } catch (error) {
    await recover(error);
  }
  await new Promise((resolve) => {
    wake = resolve;
    setTimeout(resolve, rest);
  });
}
