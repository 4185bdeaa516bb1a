// Sorting and filtering for the tables inside a .sortable block.
for (const block of document.querySelectorAll(".sortable")) {
  const table = block.querySelector("table");
  const rows = [...table.tBodies[0].rows];
  const headers = [...table.tHead.rows[0].cells];

  const filter = document.createElement("input");
  filter.type = "search";
  filter.placeholder = filter.ariaLabel = "Filter by name or verdict";
  const apply = () => {
    const wanted = filter.value.trim().toLowerCase();
    const words = (row) => [row.cells[0], ...row.querySelectorAll(".verdict")].map((part) => part.textContent).join(" ");
    for (const row of rows) row.hidden = !words(row).toLowerCase().includes(wanted);
  };
  filter.addEventListener("input", apply);
  // After Back, the browser puts the old text back without an event.
  addEventListener("pageshow", () => setTimeout(apply));
  block.prepend(filter);

  headers.forEach((header, column) => {
    const numeric = header.style.textAlign === "right";
    const text = (row) => row.cells[column].textContent;
    const amount = (row) => parseFloat(text(row).replaceAll(",", "").replaceAll("−", "-")) || 0;
    const order = (a, b) => (numeric ? amount(a) - amount(b) : text(a).localeCompare(text(b), undefined, { numeric: true }));
    const button = document.createElement("button");
    button.append(...header.childNodes);
    header.append(button);
    header.addEventListener("click", () => {
      const descending = header.ariaSort ? header.ariaSort === "ascending" : numeric;
      for (const other of headers) other.removeAttribute("aria-sort");
      header.ariaSort = descending ? "descending" : "ascending";
      table.tBodies[0].append(...[...rows].sort((a, b) => (descending ? order(b, a) : order(a, b))));
    });
  });
}

// What the theme leaves out for keyboards and screen readers.
addEventListener("load", () => {
  document.querySelector(".md-search")?.setAttribute("aria-label", "Search");
  for (const wrap of document.querySelectorAll(".md-typeset__scrollwrap")) {
    if (wrap.scrollWidth > wrap.clientWidth) wrap.tabIndex = 0;
  }
});
