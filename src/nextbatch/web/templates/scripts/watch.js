// Keeps an open view in step with the campaign.

const NEW_TOKEN = `The server has been started again with another token.
Open the address that it printed in another tab, and then go on here.`;

// Throws an error that says why, if the campaign cannot be reached.
async function latestNews() {
  const answer = await fetch("/pulse");
  if (answer.redirected) throw new Error("This campaign has been thrown away. Load the page again.");
  if (answer.status === 401) throw new Error(NEW_TOKEN);
  if (answer.ok) return answer.json();
  const alert = find("[role=alert]", parsed(await answer.text()));
  throw new Error(alert?.textContent ?? "The server cannot read the campaign.");
}

async function pulse() {
  const news = await latestNews();
  const main = find("main");
  const progress = find("[data-asking] progress");
  if (progress && news.asking) {
    const [done, total] = news.asking;
    if (done) {
      Object.assign(progress, { max: total, value: done });
      progress.nextElementSibling.textContent = `Choosing designs: ${Math.round((100 * done) / total)} %`;
    }
    return;
  }
  const changed = String(news.revision) !== main.dataset.revision;
  const finished = progress || (find("[data-reviewing]") && !news.reviewing);
  const isQuiet = () => main.isConnected && !find("[role=alert], form[aria-busy]");
  if (isQuiet() && (finished || (changed && "live" in main.dataset))) {
    const page = parsed(await (await fetch(location.href)).text());
    if (isQuiet() && find("main", page)) swap(page);
  } else if (changed && !find("form[aria-busy]")) {
    find("#outdated").hidden = false;
  }
}

let lastPulse = 0;
async function keepWatch() {
  const pause = find("[data-asking], [data-reviewing]") ? 300 : 3000;
  if (!document.hidden && find("main").dataset.revision && Date.now() - lastPulse >= pause) {
    lastPulse = Date.now();
    const cause = await pulse().then(() => "", (error) => (error instanceof TypeError ? NO_ANSWER : error.message));
    Object.assign(find("#offline"), { hidden: !cause, textContent: cause });
  }
  setTimeout(keepWatch, 300);
}
