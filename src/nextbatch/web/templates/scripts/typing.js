// What is typed into a form with data-keep stays in this tab until it is saved: across other buttons, other
// views, Back and a reload. Each value keeps the revision that was seen when it was typed, so that the
// server still notices what others have told since.

const thisView = () => [location.pathname, new URLSearchParams(location.search).get("from")];
const slotOf = (form) => [document.body.dataset.campaign, ...thisView(), formId(form)].join(" ");
const keptIn = (form) => JSON.parse(sessionStorage.getItem(slotOf(form))) ?? {};
const isTick = (field) => field.type === "checkbox";
const valueOf = (field) => (isTick(field) ? field.checked : field.value);

function keep(form, kept) {
  if (Object.keys(kept).length) sessionStorage.setItem(slotOf(form), JSON.stringify(kept));
  else sessionStorage.removeItem(slotOf(form));
}

function keepTyped(field) {
  const form = field.form;
  if (!form?.hasAttribute("data-keep") || !field.name || field.type === "file") return;
  const kept = keptIn(form);
  kept[field.name] = { value: valueOf(field), seen: form.elements.seen?.value };
  keep(form, kept);
}

// With `change`, each value of this form is passed through it. Those of other pages of a list stay.
function reviseTyped(form, change = () => undefined) {
  const entries = Object.entries(keptIn(form)).map(([name, typed]) => [name, form.elements[name] ? change(typed) : typed]);
  keep(form, Object.fromEntries(entries.filter(([, typed]) => typed)));
}

function restoreTyping() {
  for (const form of findAll("form[data-keep]")) {
    for (const [name, { value, seen }] of Object.entries(keptIn(form))) {
      const field = form.elements[name];
      if (!field || valueOf(field) === value) continue;
      field[isTick(field) ? "checked" : "value"] = value;
      if (seen) form.elements.seen.value = Math.min(seen, form.elements.seen.value);
      field.closest("details")?.toggleAttribute("open", true);
      find("[data-unsaved]", form)?.removeAttribute("hidden");
    }
  }
}

function showTotals() {
  for (const mixture of findAll("[data-total]")) {
    const amounts = findAll("input", mixture).map((input) => Number(input.value.replace(",", ".")));
    const total = Number(amounts.reduce((sum, amount) => sum + amount, 0).toPrecision(8));
    find("output", mixture).value = isNaN(total) ? "" : `total ${total} of ${Number(mixture.dataset.total)}`;
  }
}

document.addEventListener("input", ({ target }) => {
  keepTyped(target);
  showTotals();
  if (target.dataset.most) {
    const tooLarge = target.files[0]?.size > target.dataset.most;
    target.setCustomValidity(tooLarge ? `This file is larger than the limit of ${target.dataset.most / 1e6} MB.` : "");
  }
});

document.addEventListener("click", ({ target }) => {
  if (!target.matches("[data-unsaved] button")) return;
  sessionStorage.removeItem(slotOf(target.form));
  leaving = true;
  location.reload();
});

// Closing the tab is the one way to lose typed results.
let leaving = false;
document.addEventListener("click", ({ target }) => (leaving ||= Boolean(target.closest("a[href]"))));
document.addEventListener("input", () => (leaving = false));
addEventListener("beforeunload", (event) => {
  if (!leaving && findAll(".design input").some((input) => input.value)) event.preventDefault();
});
