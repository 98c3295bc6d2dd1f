// Posts a form in the background. A refusal then shows beside its button, and the page stays where it is.

const CONTROLS = "main :is(button, select, textarea, input:not([type=hidden]))";
const NO_ANSWER = "The server does not answer. Is nextbatch still running?";
const parsed = (html) => new DOMParser().parseFromString(html, "text/html");

// Puts a fresh view in place of the one on the screen, which keeps its place, its focus and what is unfolded.
function swap(page) {
  const active = document.activeElement;
  const place = findAll(CONTROLS).indexOf(active);
  const { scrollX, scrollY } = window;
  for (const { id } of findAll("details[id][open]")) page.getElementById(id)?.setAttribute("open", "");
  find("main").replaceWith(find("main", page));
  scrollTo(scrollX, scrollY);
  prepare();
  const namesakes = [...document.getElementsByName(active.name)];
  const same = namesakes.find((each) => !each.matches("button") || each.value === active.value);
  (same ?? findAll(CONTROLS)[place])?.focus({ preventScroll: true });
  if (typeof active.selectionStart === "number") same?.setSelectionRange?.(active.selectionStart, active.selectionEnd);
}

function placeAlert(form, alert) {
  const bar = find(".save", form);
  if (bar) bar.prepend(alert);
  else form.append(alert);
}

// Brings the refusal into view, and goes to what needs the user next.
function pointOut() {
  find("[role=alert]")?.scrollIntoView({ block: "nearest" });
  const next = (find("[role=alert]") && find("[aria-invalid=true]")) ?? find("[data-focus]");
  next?.closest("details")?.toggleAttribute("open", true);
  next?.focus();
}

function say(form, words) {
  find("[role=alert]")?.remove();
  const alert = Object.assign(document.createElement("div"), { className: "notice error", textContent: words });
  alert.setAttribute("role", "alert");
  placeAlert(form, alert);
  alert.scrollIntoView({ block: "nearest" });
}

async function post(form, body, address = form.getAttribute("action")) {
  let answer, html;
  form.ariaBusy = "true";
  try {
    answer = await fetch(address, { method: "POST", body });
    html = await answer.text();
  } catch {
    return say(form, `${NO_ANSWER} What you typed is still here.`);
  } finally {
    form.ariaBusy = null;
  }
  if (answer.redirected) {
    reviseTyped(form);
    forgetEditor(form);
    leaving = true;
    form.ariaBusy = "true";
    return form.hasAttribute("data-stay") ? swap(parsed(html)) : location.assign(answer.url);
  }
  const page = parsed(html);
  const [fresh, alert] = [page.getElementById(formId(form)), find("[role=alert]", page)];
  if (!fresh) return say(form, alert?.textContent ?? (answer.status < 500 ? html : "This is a fault in nextbatch."));
  // The user is now shown what others have told, so what they typed has seen it.
  reviseTyped(form, (typed) => ({ ...typed, seen: fresh.elements.seen?.value }));
  if (alert) placeAlert(fresh, alert);
  swap(page);
  keepEditor(fresh);
  pointOut();
}

document.addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  if (form.ariaBusy || (form.dataset.confirm && !confirm(form.dataset.confirm))) return event.preventDefault();
  if (form.method !== "post") {
    leaving = true;
    return;
  }
  event.preventDefault();
  post(form, new FormData(form, submitter), submitter?.getAttribute("formaction") ?? undefined);
});

// The answer is about to take the form's place, and would swallow what is typed meanwhile.
document.addEventListener("beforeinput", (event) => {
  if (event.target.form?.ariaBusy) event.preventDefault();
});
