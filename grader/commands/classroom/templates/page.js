"use strict";

for (const button of document.querySelectorAll("button.copy")) {
  button.addEventListener("click", () => {
    // navigator.clipboard is missing from pages served over plain HTTP.
    getSelection().selectAllChildren(button.nextElementSibling);
    button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
  });
}

const table = document.querySelector("#students table");
if (table) {
  const rows = [...table.tBodies[0].rows];
  const headers = [...table.tHead.rows[0].cells];
  const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
  const alphabet = new Intl.Collator(undefined, { numeric: true });

  document.querySelector("#search").addEventListener("input", (event) => {
    const words = plain(event.target.value).split(/\s+/);
    for (const row of rows) {
      const text = plain([...row.cells].map((cell) => cell.textContent).join(" "));
      row.hidden = !words.every((word) => text.includes(word));
    }
    document.querySelector("#shown").textContent = rows.filter((row) => !row.hidden).length;
  });

  headers.forEach((header, column) => header.addEventListener("click", () => {
    const direction = header.ariaSort === "ascending" ? -1 : 1;
    const text = (row) => row.cells[column].textContent.trim();
    const compare = header.matches(".number") ? (a, b) => parseFloat(a) - parseFloat(b) : alphabet.compare;
    // Blank cells go last, in either direction.
    rows.sort((a, b) => !text(a) - !text(b) || direction * compare(text(a), text(b)) || 0);
    table.tBodies[0].replaceChildren(...rows);
    headers.forEach((other) => other.removeAttribute("aria-sort"));
    header.ariaSort = direction === 1 ? "ascending" : "descending";
  }));
}
