"use strict";

function makeSortable(table) {
  const headers = [...table.tHead.rows[1].cells];
  const body = table.tBodies[0];
  headers.forEach((header, column) => {
    const button = header.querySelector("button");
    button.addEventListener("click", () => {
      const opposite = { ascending: "descending", descending: "ascending" };
      const order = opposite[header.getAttribute("aria-sort")] ?? button.dataset.first;
      const sign = order === "ascending" ? 1 : -1;
      const compare = (a, b) => {
        if (!header.classList.contains("number")) {
          return sign * a.textContent.localeCompare(b.textContent, undefined, { numeric: true });
        }
        const [x, y] = [a, b].map((cell) => Number(cell.dataset.value));
        // Empty cells stay last in either order.
        return isNaN(x) - isNaN(y) || sign * ((x > y) - (x < y));
      };
      headers.forEach((other) => other.removeAttribute("aria-sort"));
      header.setAttribute("aria-sort", order);
      body.append(...[...body.rows].sort((a, b) => compare(a.cells[column], b.cells[column])));
    });
  });
}

function makeViewer(card) {
  const all = (selector) => [...card.querySelectorAll(selector)];
  const [slider] = all(".slider");
  const [divider, errors] = all("input");
  const [left, right] = all("select");
  const scenes = all(".tiles");
  const places = all(".places button");
  let place = 0;

  function show() {
    const tiles = [...scenes[place].children];
    card.classList.toggle("errors", errors.checked);
    scenes.forEach((scene, index) => (scene.hidden = index !== place));
    places.forEach((button, index) => button.setAttribute("aria-pressed", index === place));
    tiles.forEach((tile, index) => tile.setAttribute("aria-pressed", index === left.selectedIndex));
    for (const side of [left, right]) {
      const tile = tiles[side.selectedIndex];
      const image = (errors.checked && tile.querySelector(".error")) || tile.querySelector(".pixels");
      slider.querySelector(`.${side.className}`).src = image.src;
    }
  }

  for (const side of [left, right]) {
    side.append(...[...scenes[0].children].map((tile) => new Option(tile.dataset.name)));
  }
  left.selectedIndex = 2; // after HR and the input comes the best method
  const onClick = (elements, choose) =>
    elements.forEach((element, index) => element.addEventListener("click", () => show(choose(index))));
  onClick(places, (index) => (place = index));
  scenes.forEach((scene) => onClick([...scene.children], (index) => (left.selectedIndex = index)));
  card.addEventListener("change", show);
  divider.addEventListener("input", () => slider.style.setProperty("--at", `${divider.value}%`));
  show();
}

document.querySelectorAll("table.sortable").forEach(makeSortable);
document.querySelectorAll(".crops").forEach(makeViewer);
