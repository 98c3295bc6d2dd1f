// A point of a picture names its experiment under the pointer, and opens it on a click or a second tap.

const REACH = 14; // Pixels.
const fetched = new Map();
let pointed = null;

function fetchOnce(address) {
  if (!fetched.has(address)) fetched.set(address, fetch(address).then((answer) => answer.json()).catch(() => []));
  return fetched.get(address);
}

async function spotAt({ target, clientX, clientY }) {
  if (!target.matches?.("figure img")) return null;
  const spots = await fetchOnce(target.getAttribute("src").replace(".svg", ".json"));
  const { left, top, width, height } = target.getBoundingClientRect();
  let nearest = null;
  for (const [across, down, id] of spots) {
    const [x, y] = [left + across * width, top + down * height];
    const distance = Math.hypot(x - clientX, y - clientY);
    if (distance <= (nearest?.distance ?? REACH)) nearest = { x, y, id, distance, picture: target };
  }
  return nearest;
}

async function showHint(spot) {
  const hint = find("#hint");
  if (pointed) pointed.picture.style.cursor = "";
  pointed = spot;
  hint.hidden = !spot;
  if (!spot) return;
  spot.picture.style.cursor = "pointer";
  if (hint.dataset.id !== spot.id) hint.textContent = hint.dataset.id = spot.id;
  const lines = await fetchOnce(`/hints/${encodeURIComponent(spot.id)}?${find("main").dataset.revision}`);
  if (pointed !== spot) return;
  if (lines.length) hint.textContent = lines.join("\n");
  hint.style.left = `${scrollX + Math.max(4, Math.min(spot.x + 12, innerWidth - hint.offsetWidth - 20))}px`;
  hint.style.top = `${scrollY + spot.y + 14}px`;
}

document.addEventListener("pointermove", async (event) => {
  if (event.pointerType === "mouse") showHint(await spotAt(event));
});

let touched = false;
document.addEventListener("pointerdown", ({ pointerType }) => (touched = pointerType !== "mouse"));
document.addEventListener("click", async (event) => {
  const spot = await spotAt(event);
  if (spot && (!touched || spot.id === pointed?.id)) location.assign(`/experiments/${encodeURIComponent(spot.id)}`);
  else showHint(spot);
});
