// Importing people. The files stay in the browser and go with every preview, so nothing waits on the server.

import { zipOf } from "./zip.js";

const byId = (id) => document.getElementById(id);
const form = byId("importing");
const READ = /\.(vtt|srt|docx|txt)$|(^|\/)(scratch|meta|nodes)\.json$/i;
let parcel = null;
let newest = 0;
let importing = false;

function refuse(sentence) {
  byId("refusal").textContent = sentence;
  byId("refusal").hidden = !sentence;
  byId("progress").textContent = "";
  if (sentence) byId("refusal").scrollIntoView({ block: "nearest" });
}

async function ask(button) {
  const mine = ++newest;
  const body = new FormData(form);
  body.set("file", parcel);
  if (button) body.set(button, "");
  byId("progress").textContent = button ? "Importing…" : "Reading…";
  const response = await fetch(location.pathname, { method: "POST", body, redirect: "manual" }).catch(() => null);
  const text = response?.ok && (await response.text().catch(() => null));
  if (mine !== newest) return;
  if (!text) return refuse("The server is not answering, you are signed out, or a file has changed. Try again: nothing is imported twice.");
  const page = new DOMParser().parseFromString(text, "text/html");
  if (page.getElementById("imported")) {
    document.title = page.title;
    byId("main").replaceWith(page.getElementById("main"));
    return byId("imported").focus();
  }
  if (!byId("preview").children.length) byId("preview").replaceWith(page.getElementById("preview"));
  // Only what follows from the choices is redrawn, so that no tick or typing is undone.
  for (const part of page.querySelectorAll("[data-follows]")) byId(part.id)?.replaceWith(part);
  for (const part of page.querySelectorAll("[data-shown]")) byId(part.id).hidden = part.hidden;
  byId("terms").hidden = byId("import").hidden = !byId("preview").children.length;
  refuse(page.getElementById("refusal").textContent);
}

async function choose(input) {
  const mine = ++newest;
  byId(input.id === "files" ? "folder" : "files").value = "";
  parcel = null;
  byId("preview").replaceChildren();
  byId("terms").hidden = byId("import").hidden = true;
  refuse("");
  const chosen = [...input.files].filter((each) => !each.webkitRelativePath.includes("/."));
  if (!chosen.length) return;
  const isAlone = chosen.length === 1 && !input.webkitdirectory;
  // Of the others only the name is sent, so that the preview can say what is left out.
  const entries = chosen.map((each) => {
    const path = each.webkitRelativePath || each.name;
    return [path, isAlone || READ.test(path) ? each : new Blob()];
  });
  const size = entries.reduce((sum, [, each]) => sum + each.size, 0);
  if (size > Number(form.dataset.mostBytes) || entries.length > 0xffff) return refuse(form.dataset.tooLarge);
  byId("progress").textContent = "Reading…";
  const name = `${chosen[0].webkitRelativePath.split("/")[0] || "files"}.zip`;
  const packed = isAlone ? chosen[0] : await zipOf(entries, name).catch(() => null);
  if (mine !== newest) return;
  if (!packed) return refuse("The files could not be read. Choose them again.");
  parcel = packed;
  await ask();
}

// A large import is read again only when the ticking has paused.
let timer;
form.addEventListener("change", ({ target }) => {
  if (target.type === "file") return choose(target);
  if (!target.closest("#preview") || importing) return;
  clearTimeout(timer);
  timer = setTimeout(() => parcel && ask(), parcel.size > 1e6 ? 2000 : 0);
});

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (!parcel || importing) return;
  clearTimeout(timer);
  importing = event.submitter?.name === "import";
  await ask(event.submitter?.name);
  importing = false;
});

// Files may have been chosen before this script arrived.
const early = [byId("files"), byId("folder")].find((input) => input.files.length);
if (early) choose(early);
