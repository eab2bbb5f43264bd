// Keeps what someone has typed or ticked from being lost when the page goes.

{
  // The browser asks before a changed form[data-unsaved] is left. "yes" says that it came with unsaved work in it.
  const contents = (form) => new URLSearchParams(new FormData(form)).toString();
  const asLoaded = new Map([...document.querySelectorAll("form[data-unsaved]")].map((form) => [form, contents(form)]));
  const touched = new Set();
  const isUnsaved = (form) => form.dataset.unsaved === "yes" || (touched.has(form) && contents(form) !== asLoaded.get(form));
  let sent = null;

  document.addEventListener("input", ({ target }) => {
    sent = null;
    touched.add(target.form);
  });
  // On the window, so that it hears last whether a question was answered with Cancel.
  window.addEventListener("submit", (event) => (sent = event.defaultPrevented ? null : event.target));
  window.addEventListener("beforeunload", (event) => {
    if ([...asLoaded.keys()].some((form) => form !== sent && isUnsaved(form))) event.preventDefault();
  });
}

// Where a page reloads itself or has other buttons, a question would be in the way. These are kept for the tab instead.
for (const box of document.querySelectorAll("textarea[data-keep-as]")) {
  const keep = () => sessionStorage.setItem(box.dataset.keepAs, box.value);
  box.value ||= sessionStorage.getItem(box.dataset.keepAs) ?? "";
  // A message that was refused comes back in the box.
  keep();
  box.addEventListener("input", keep);
  box.form.addEventListener("submit", () => sessionStorage.removeItem(box.dataset.keepAs));
}

for (const form of document.querySelectorAll("form[data-keep-ticks]")) {
  const keep = () => sessionStorage.setItem(form.dataset.keepTicks, new FormData(form).getAll("chosen").join(" "));
  const kept = new Set(sessionStorage.getItem(form.dataset.keepTicks)?.split(" "));
  const lost = [...form.querySelectorAll("[name=chosen]")].filter((box) => kept.has(box.value));
  if (lost.length && !("ticksGiven" in form.dataset)) {
    for (const box of lost) box.checked = true;
    document.addEventListener("DOMContentLoaded", () => form.dispatchEvent(new Event("change")));
  }
  keep();
  form.addEventListener("change", keep);
}
