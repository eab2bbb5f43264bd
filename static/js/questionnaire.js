// The questionnaire editor: keeps the focus in place, and names arms as they are typed.

const form = document.querySelector("form.questionnaire");

const focused = document.getElementById(form.querySelector("[data-focus]").dataset.focus);
focused?.focus({ preventScroll: true });
focused?.scrollIntoView({ block: "center" });

form.addEventListener("input", ({ target }) => {
  const place = target.dataset.arm;
  if (place === undefined) return;
  for (const label of form.querySelectorAll(`[data-arm-name="${place}"]`)) {
    label.textContent = target.value || `Arm ${Number(place) + 1}`;
  }
});
