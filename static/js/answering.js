// A question's page: number keys choose, Enter goes on, and a lost connection loses nothing.

const form = document.getElementById("answer");
const options = [...form.querySelectorAll("input[name=chosen]")];
const field = document.getElementById("typed");
const saved = document.getElementById("saved");

// On a phone, focus would raise the keyboard over what there is to read.
if (matchMedia("(hover: hover)").matches) {
  (field ?? options.find((each) => each.checked) ?? options[0]).focus({ preventScroll: true });
}

form.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.repeat && event.target !== field) return event.preventDefault();
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    return form.requestSubmit(form.elements.next);
  }
  if (event.ctrlKey || event.metaKey || event.altKey || options.length > 9 || !/^\d$/.test(event.key)) return;
  const chosen = options.find((each) => each.labels[0].querySelector("kbd").textContent === event.key);
  chosen?.focus();
  chosen?.click();
});

// Written words are only on this page until the server has them, so it is not left before then.

const RETRY_AFTER = 3000;
const keep = () => htmx.trigger(form.querySelector("[hx-post]"), "keep");
const isUnsaved = () => field?.matches("textarea") && field.value !== keptText;
let keptText = field?.matches("[aria-invalid]") ? "" : field?.defaultValue;
let sentText, justAnswered, pressed, retry;
let isLeaving = false;

form.addEventListener("input", () => {
  saved.textContent = "";
  saved.hidden = isLeaving = false;
});
form.addEventListener("htmx:beforeRequest", () => {
  clearTimeout(retry);
  sentText = field?.value;
});
form.addEventListener("htmx:afterRequest", ({ detail }) => {
  const button = pressed;
  pressed = null;
  if (detail.successful) {
    if (detail.xhr.responseText === "Saved") keptText = sentText;
    justAnswered = sentText;
    if (button) form.requestSubmit(button);
    justAnswered = null;
  } else {
    saved.textContent = "Not saved yet: there is no connection. Leave this page open, and go on when this message has gone.";
    retry = setTimeout(keep, RETRY_AFTER);
  }
});
form.addEventListener("submit", (event) => {
  // The server takes some texts only with the button, and says what is wrong with others.
  isLeaving = !isUnsaved() || event.submitter?.name === "decline" || field.value === justAnswered;
  // What a late draft is told does not hold for the answer.
  saved.hidden = isLeaving;
  if (isLeaving) return;
  event.preventDefault();
  pressed = event.submitter;
  keep();
});
window.addEventListener("beforeunload", (event) => !isLeaving && isUnsaved() && event.preventDefault());
