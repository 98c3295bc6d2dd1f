// Every form works as plain HTML too. The script keeps what is typed, and shows answers in place.
"use strict";

const find = (selector, within = document) => within.querySelector(selector);
const findAll = (selector, within = document) => [...within.querySelectorAll(selector)];
const formId = (form) => form.getAttribute("id");

{% include "scripts/typing.js" %}

{% include "scripts/forms.js" %}

{% include "scripts/editor.js" %}

{% include "scripts/watch.js" %}

{% include "scripts/pictures.js" %}

// Runs for each view that is loaded, swapped in, or brought back by the Back button.
function prepare() {
  for (const form of document.forms) form.ariaBusy = null;
  for (const key of findAll("[data-new-key]")) key.value = crypto.getRandomValues(new Uint32Array(3)).join("-");
  restoreTyping();
  showTotals();
}

addEventListener("pageshow", ({ persisted }) => {
  prepare();
  if (persisted) return;
  restoreEditor();
  keepWatch();
});
