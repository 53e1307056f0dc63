"use strict";

// `sign` is 1 for ascending order and -1 for descending.
function compareTexts(a, b, sign) {
  return sign * a.textContent.localeCompare(b.textContent, undefined, { numeric: true });
}

function compareNumbers(a, b, sign) {
  const x = Number(a.dataset.value);
  const y = Number(b.dataset.value);
  if (isNaN(x) || isNaN(y)) return isNaN(x) - isNaN(y); // empty cells stay last in either order
  if (x === y) return 0;
  return x > y ? sign : -sign;
}

function makeSortable(table) {
  const headers = [...table.tHead.rows[1].cells];
  const body = table.tBodies[0];
  headers.forEach((header, column) => {
    const button = header.querySelector("button");
    button.addEventListener("click", () => {
      const opposite = { ascending: "descending", descending: "ascending" };
      const order = opposite[header.getAttribute("aria-sort")] ?? button.dataset.first;
      const sign = order === "ascending" ? 1 : -1;
      const compare = header.classList.contains("number") ? compareNumbers : compareTexts;
      headers.forEach((other) => other.removeAttribute("aria-sort"));
      header.setAttribute("aria-sort", order);
      body.append(...[...body.rows].sort((a, b) => compare(a.cells[column], b.cells[column], sign)));
    });
  });
}

function makeViewer(card) {
  const all = (selector) => [...card.querySelectorAll(selector)];
  const [slider] = all(".slider");
  const [divider, errorSwitch] = all("input");
  const [left, right] = all("select");
  const scenes = all(".tiles");
  const places = all(".places button");
  let place = 0;

  function show() {
    const tiles = [...scenes[place].children];
    card.classList.toggle("errors", errorSwitch.checked);
    scenes.forEach((scene, index) => (scene.hidden = index !== place));
    places.forEach((button, index) => button.setAttribute("aria-pressed", index === place));
    tiles.forEach((tile, index) => tile.setAttribute("aria-pressed", index === left.selectedIndex));
    for (const side of [left, right]) {
      const tile = tiles[side.selectedIndex];
      const errorMap = tile.querySelector(".error"); // HR and the input have none
      const image = errorSwitch.checked && errorMap ? errorMap : tile.querySelector(".pixels");
      slider.querySelector(`.${side.className}`).src = image.src;
    }
  }

  for (const side of [left, right]) {
    side.append(...[...scenes[0].children].map((tile) => new Option(tile.dataset.name)));
  }
  left.selectedIndex = 2; // after HR and the input comes the best method

  function onClick(elements, choose) {
    elements.forEach((element, index) => {
      element.addEventListener("click", () => {
        choose(index);
        show();
      });
    });
  }

  onClick(places, (index) => (place = index));
  scenes.forEach((scene) => onClick([...scene.children], (index) => (left.selectedIndex = index)));
  card.addEventListener("change", show);
  divider.addEventListener("input", () => slider.style.setProperty("--at", `${divider.value}%`));
  show();
}

document.querySelectorAll("table.sortable").forEach(makeSortable);
document.querySelectorAll(".crops").forEach(makeViewer);
