// Posts a form in the background. A refusal then shows beside its button, and the page stays where it is.

const NO_ANSWER = "The server does not answer. Is nextbatch still running?";

// Puts a fresh view in place of the one on the screen, which keeps its place, its focus and what is unfolded.
function swap(html) {
  const fresh = find("main", new DOMParser().parseFromString(html, "text/html"));
  const active = document.activeElement;
  const { scrollX, scrollY } = window;
  for (const { id } of findAll("details[id][open]")) find(`#${CSS.escape(id)}`, fresh)?.setAttribute("open", "");
  find("main").replaceWith(fresh);
  scrollTo(scrollX, scrollY);
  prepare();
  const same = [...document.getElementsByName(active.name)].find((each) => !each.matches("button") || each.value === active.value);
  same?.focus({ preventScroll: true });
  same?.setSelectionRange?.(active.selectionStart, active.selectionEnd);
}

function showRefusal(form, alert) {
  if (form) (find(".save", form) ?? form)[find(".save", form) ? "prepend" : "append"](alert);
  alert.scrollIntoView({ block: "nearest" });
  const marked = find("[aria-invalid=true], [data-focus]");
  marked?.closest("details")?.toggleAttribute("open", true);
  marked?.focus();
}

function say(form, words) {
  find("[role=alert]")?.remove();
  const alert = Object.assign(document.createElement("div"), { className: "notice error", textContent: words });
  alert.setAttribute("role", "alert");
  showRefusal(form, alert);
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
    if (form.hasAttribute("data-stay") && answer.url === location.href.split("#")[0]) return swap(html);
    return location.assign(answer.url);
  }
  const page = new DOMParser().parseFromString(html, "text/html");
  const id = formId(form);
  if (!page.getElementById(id)) {
    const words = find("[role=alert]", page)?.textContent ?? (answer.status < 500 ? html : "This is a fault in nextbatch.");
    return say(form, words);
  }
  // The user is now shown what others have told, so what they typed has seen it.
  const seen = page.getElementById(id).elements.seen?.value;
  reviseTyped(form, (typed) => ({ ...typed, seen }));
  swap(html);
  const fresh = document.getElementById(id);
  keepEditor(fresh);
  if (find("[role=alert]")) showRefusal(fresh, find("[role=alert]"));
  else find("[data-focus]")?.focus();
}

document.addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  if (form.ariaBusy || (form.dataset.confirm && !confirm(form.dataset.confirm))) return event.preventDefault();
  if (form.method !== "post") {
    leaving = true;
    return;
  }
  event.preventDefault();
  post(form, new FormData(form, submitter));
});
