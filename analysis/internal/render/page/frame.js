"use strict";

// A column sorts by its cells' exact values, or by their text if they have none.
// What is not known stays last either way.
for (const table of document.querySelectorAll(".sortable table")) {
  const heads = [...table.tHead.rows[0].cells], body = table.tBodies[0];
  heads.forEach((head, column) => head.addEventListener("click", () => {
    const sign = head.getAttribute("aria-sort") === "descending" ? 1 : -1;
    heads.forEach(h => h.removeAttribute("aria-sort"));
    head.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const rows = [...body.rows].map(row => ({ row, text: row.cells[column].textContent, value: Number(row.cells[column].dataset.v) }));
    rows.sort((a, b) => isNaN(a.value) - isNaN(b.value) || sign * (a.value - b.value || a.text.localeCompare(b.text)));
    body.append(...rows.map(r => r.row));
  }));
}

for (const type of ["click", "keydown"]) {
  document.addEventListener(type, event => {
    const row = event.target.closest?.("[data-key]");
    if (row && (type === "click" || event.key === "Enter")) {
      document.dispatchEvent(new CustomEvent("pick", { detail: row.dataset.key }));
    }
  });
}
