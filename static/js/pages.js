// Behaviour that any page can ask for with a data attribute.

document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-copy]");
  if (!button) return;
  const field = button.parentElement.querySelector("input");
  field.select();
  // The clipboard API exists only on https and localhost.
  if (navigator.clipboard) await navigator.clipboard.writeText(field.value);
  else document.execCommand("copy");
  button.textContent = "Copied";
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  if (!event.target.matches("textarea[data-enter-sends]")) return;
  event.preventDefault();
  event.target.form.requestSubmit();
});

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  if (question && !window.confirm(question)) event.preventDefault();
});

// htmx shows nothing when a form is refused, or gets no answer. The next answer replaces this notice.
for (const trouble of ["htmx:responseError", "htmx:sendError"]) {
  document.addEventListener(trouble, ({ target, detail }) => {
    if (!target.matches("form[hx-post], button[hx-post]")) return;
    const refusal = new DOMParser().parseFromString(detail.xhr.responseText, "text/html").querySelector("[role=alert]");
    const notice = Object.assign(document.createElement("p"), { id: "trouble", className: "notice error", role: "alert" });
    notice.textContent = refusal?.textContent ?? "That did not go through. Check your connection, and that any file is unchanged and not too large. Then try again.";
    document.getElementById("trouble")?.remove();
    detail.target.prepend(notice);
    notice.scrollIntoView({ block: "nearest" });
  });
}

// Nor would it show that something which keeps itself up to date has stopped doing so.
document.addEventListener("htmx:afterRequest", ({ target, detail }) => {
  if (!target.matches("[hx-trigger*='every ']")) return;
  target.querySelector(":scope > [data-stale]")?.remove();
  if (detail.successful) return;
  const notice = Object.assign(document.createElement("p"), { className: "notice warning small" });
  notice.dataset.stale = "";
  notice.textContent = "This may be out of date: the server is not answering. Trying again…";
  target.append(notice);
});

// What is entered while the next page is on its way would be lost. It may never come, as after the browser's Stop.
document.addEventListener("submit", ({ target, defaultPrevented }) => {
  if (defaultPrevented || !target.matches("[data-holds-still]")) return;
  const release = () => (target.inert = false);
  target.inert = true;
  setTimeout(release, 15000);
  addEventListener("pageshow", release, { once: true });
});

document.querySelector("[data-reload]")?.addEventListener("click", () => location.reload());
document.querySelector("form[data-send-at-once]")?.requestSubmit();

// The server would refuse these forms, so none is left to be filled in. Searches and filters do not post.
if (document.querySelector("[data-read-only]")) {
  htmx.onLoad(() => {
    for (const form of document.querySelectorAll("main form[method=post]")) {
      for (const control of form.elements) control.disabled ||= !control.closest(".copy");
    }
  });
}
