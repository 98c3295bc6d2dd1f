// The editor of the setup is checked while it is typed. Its rows come and go, so the whole form is kept.

const isEditor = (form) => form && formId(form) === "editor";
const draftAddress = () => (find("#editor").elements.upload ? location.search : "");
const editorSlot = () => `${document.body.dataset.campaign} editor ${draftAddress()}`;
const typedIn = (form) => new URLSearchParams([...new FormData(form)].filter(([, value]) => typeof value === "string"));

function keepEditor(form) {
  if (!isEditor(form)) return;
  try {
    sessionStorage.setItem(editorSlot(), typedIn(form));
  } catch {
    forgetEditor(form); // It is too large to keep, and an older state must not come back in its place.
  }
}

function forgetEditor(form) {
  if (isEditor(form)) sessionStorage.removeItem(editorSlot());
}

async function restoreEditor() {
  const kept = find("#editor") && sessionStorage.getItem(editorSlot());
  if (!kept) return;
  await post(find("#editor"), new URLSearchParams(kept));
  find("#editor [data-restored]").hidden = false;
}

let checks = 0;
async function checkEditor(form) {
  const number = ++checks;
  await new Promise((resume) => setTimeout(resume, 250));
  if (number !== checks) return;
  const answer = await fetch("/setup/check", { method: "POST", body: typedIn(form) }).catch(() => null);
  const faults = answer?.ok && (await answer.json());
  if (!faults || number !== checks) return;
  for (const fault of findAll("[data-fault-of]", form)) {
    const name = fault.dataset.faultOf;
    fault.textContent = faults[name] ?? "";
    form.elements[name].setAttribute("aria-invalid", name in faults);
  }
}

document.addEventListener("input", ({ target }) => {
  if (!isEditor(target.form) || target.type === "file") return;
  keepEditor(target.form);
  checkEditor(target.form);
});

// A table of properties is read as soon as it is chosen.
document.addEventListener("change", ({ target }) => {
  if (isEditor(target.form) && target.files?.length) target.form.requestSubmit(find("#read-properties"));
});

document.addEventListener("click", ({ target }) => {
  if (!target.matches("[data-restored] button")) return;
  forgetEditor(target.form);
  location.reload();
});
