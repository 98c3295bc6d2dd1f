// Keeps an open view in step with the campaign. Every form works as a plain HTML form.
"use strict";

const find = (selector) => document.querySelector(selector);
let typed = false; // What someone is typing is never replaced.

async function pulse() {
  const main = find("main");
  const news = await (await fetch("/pulse")).json();
  const progress = find("[data-asking] progress");
  if (progress && news.asking) {
    const [done, total] = news.asking;
    if (done) {
      Object.assign(progress, { max: total, value: done });
      progress.nextElementSibling.textContent = `Choosing designs: ${done} of ${total}`;
    }
    return;
  }
  const changed = String(news.revision) !== main.dataset.revision;
  const finished = progress || (find("[data-reviewing]") && !news.reviewing);
  const mayReplace = !typed && !find("[role=alert]");
  if (mayReplace && (finished || (changed && "live" in main.dataset))) {
    const answer = await fetch(location.href);
    const fresh = new DOMParser().parseFromString(await answer.text(), "text/html").querySelector("main");
    if (!typed) main.replaceWith(fresh);
  } else if (changed || progress) {
    progress?.parentElement.remove();
    find("#outdated").hidden = false;
  }
}

async function keepWatch() {
  if (!document.hidden) {
    const answered = await pulse().then(() => true, () => false);
    find("#offline").hidden = answered;
  }
  setTimeout(keepWatch, find("[data-asking], [data-reviewing]") ? 500 : 3000);
}

function showTotals() {
  for (const mixture of document.querySelectorAll("[data-total]")) {
    const amounts = [...mixture.querySelectorAll("input")].map((input) => Number(input.value.replace(",", ".")));
    const total = Number(amounts.reduce((sum, amount) => sum + amount, 0).toPrecision(8));
    mixture.querySelector("output").value = isNaN(total) ? "" : `total ${total} of ${Number(mixture.dataset.total)}`;
  }
}

document.addEventListener("input", ({ target }) => {
  typed = true;
  showTotals();
  if (target.dataset.most) {
    const tooLarge = target.files[0]?.size > target.dataset.most;
    target.setCustomValidity(tooLarge ? `This file is larger than the limit of ${target.dataset.most / 1e6} MB.` : "");
  }
});

// Results typed and not saved would be lost by a click on an id, or on another form's button.
let saving = false;
const unsaved = () => [...document.querySelectorAll(".design input")].some((input) => input.value);
addEventListener("beforeunload", (event) => {
  if (!saving && unsaved()) event.preventDefault();
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.ariaBusy || (form.dataset.confirm && !confirm(form.dataset.confirm))) return event.preventDefault();
  saving = Boolean(form.querySelector(".design"));
  if (form.method === "post" && (saving || !unsaved())) form.ariaBusy = "true";
});

// The Back button may bring a page back just as it was left.
addEventListener("pageshow", () => {
  saving = false;
  for (const form of document.forms) form.ariaBusy = null;
});

showTotals();
if (find("main").dataset.revision) setTimeout(keepWatch, 300);
