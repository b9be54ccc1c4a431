"use strict";

// A column sorts by its cells' exact values, or else by their text, in which 600 comes before 1400.
// What is not known stays last either way.
function makeSortable(table) {
  const heads = [...table.tHead.rows[0].cells], body = table.tBodies[0];
  const words = new Intl.Collator("en", { numeric: true });
  heads.forEach((head, column) => {
    const button = Object.assign(document.createElement("button"), { type: "button", textContent: head.textContent });
    head.replaceChildren(button);
    head.onclick = () => {
      const rows = [...body.rows].map(row => ({
        row, text: row.cells[column].textContent, value: Number(row.cells[column].dataset.v),
      }));
      const first = rows.some(r => !isNaN(r.value)) ? -1 : 1;
      const sign = { ascending: -1, descending: 1 }[head.ariaSort] ?? first;
      heads.forEach(h => { h.ariaSort = null; });
      head.ariaSort = sign > 0 ? "ascending" : "descending";
      rows.sort((a, b) =>
        isNaN(a.value) - isNaN(b.value) || sign * (a.value - b.value || words.compare(a.text, b.text)));
      body.append(...rows.map(r => r.row));
    };
  });
}

// A table is one stop for the Tab key. The arrow keys move along its headings, and down the rows that can be picked.
function makeOneStop(table) {
  const heads = [...table.querySelectorAll("th button")], rows = () => [...table.querySelectorAll("tr[data-key]")];
  let stop = rows()[0] ?? heads[0];
  if (!stop) return;
  for (const item of [table.parentNode, ...heads, ...rows()]) item.tabIndex = item === stop ? 0 : -1;
  table.addEventListener("focusin", ({ target }) => {
    stop.tabIndex = -1;
    (stop = target).tabIndex = 0;
    target.scrollIntoView({ block: "nearest", inline: "nearest" });
  });
  const pick = row => {
    if (!row) return;
    for (const other of document.querySelectorAll("tr[aria-current]")) other.ariaCurrent = null;
    row.ariaCurrent = "true";
    document.dispatchEvent(new CustomEvent("pick", { detail: row.dataset.key }));
  };
  table.onclick = event => pick(event.target.closest("tr[data-key]"));
  table.onkeydown = event => {
    const onHead = heads.includes(event.target), all = onHead ? heads : rows(), at = all.indexOf(event.target);
    const moves = onHead ? { ArrowLeft: all[at - 1], ArrowRight: all[at + 1], ArrowDown: rows()[0] } : {
      ArrowUp: all[at - 1] ?? heads[0], ArrowDown: all[at + 1],
      PageUp: all[Math.max(0, at - 10)], PageDown: all[at + 10] ?? all.at(-1),
    };
    const next = { ...moves, Home: all[0], End: all.at(-1) }[event.key];
    if (next) next.focus();
    else if (!onHead && (event.key === "Enter" || event.key === " ")) pick(event.target);
    else return;
    event.preventDefault();
  };
}

document.querySelectorAll(".sortable table").forEach(makeSortable);
document.querySelectorAll(".scroll table").forEach(makeOneStop);
for (const cue of document.querySelectorAll(".cue")) {
  const box = cue.nextElementSibling;
  const update = () => { cue.hidden = box.scrollWidth <= box.clientWidth; };
  window.addEventListener("resize", update);
  document.addEventListener("toggle", update, true);
  update();
}
