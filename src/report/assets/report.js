"use strict";

const byId = (id) => document.getElementById(id);
const ticked = new Set();

// A component has a card and may have a tile, each with a box.
function tick(component, on) {
  if (on) ticked.add(component);
  else ticked.delete(component);
  for (const view of document.querySelectorAll(`[data-component="${component}"]`)) {
    view.classList.toggle("ticked", on);
    view.querySelector("input").checked = on;
  }
  byId("chosen").textContent = [...ticked].sort((a, b) => a - b).join(",");
  byId("hint").hidden = ticked.size > 0;
  byId("command").hidden = byId("copy").hidden = ticked.size === 0;
  byId("copy").textContent = "Copy";
}

// Choice 0 is the component's number; the others are the figures on its card, largest first.
function sortBy(choice) {
  const rankOf = (view) => {
    const component = Number(view.dataset.component);
    if (choice === 0) return component;
    const figure = byId(`IC${component}`).querySelectorAll("[data-value]")[choice - 1];
    return -Number(figure.dataset.value) || 0;
  };
  for (const list of [byId("gallery"), byId("cards")]) {
    const ranked = [...list.children].map((view) => ({ view, rank: rankOf(view) }));
    list.append(...ranked.sort((a, b) => a.rank - b.rank).map(({ view }) => view));
  }
}

// The selection stays for Ctrl-C, in case the browser withholds the clipboard.
async function copyCommand() {
  getSelection().selectAllChildren(byId("command"));
  await navigator.clipboard.writeText(byId("command").textContent);
  byId("copy").textContent = "Copied";
}

for (const box of document.querySelectorAll("[data-component] input")) {
  box.addEventListener("change", () => tick(Number(box.value), box.checked));
}
byId("order").addEventListener("change", ({ target }) => sortBy(target.selectedIndex));
byId("only-ticked").addEventListener("change", ({ target }) => {
  byId("cards").classList.toggle("only-ticked", target.checked);
});
byId("copy").addEventListener("click", copyCommand);
