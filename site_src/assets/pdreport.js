// Sorting and filtering for the tables inside a .sortable block.
for (const block of document.querySelectorAll(".sortable")) {
  const table = block.querySelector("table");
  const rows = [...table.tBodies[0].rows];
  const headers = [...table.tHead.rows[0].cells];

  const filter = document.createElement("input");
  filter.type = "search";
  filter.placeholder = filter.ariaLabel = "Filter by name or verdict";
  const none = Object.assign(document.createElement("p"), { role: "status", className: "aside" });
  const fold = (text) => text.normalize("NFKC").toLowerCase().replace(/[\s_]/g, "");
  const apply = () => {
    const words = (row) => [row.dataset.column ?? "", ...[row.cells[0], ...row.querySelectorAll(".verdict")].map((part) => part.textContent)];
    for (const row of rows) row.hidden = !words(row).some((text) => fold(text).includes(fold(filter.value)));
    none.textContent = rows.every((row) => row.hidden) ? `No feature matches “${filter.value.trim()}”.` : "";
  };
  filter.addEventListener("input", apply);
  // After Back, the browser puts the old text back without an event.
  addEventListener("pageshow", () => setTimeout(apply));
  block.prepend(filter);
  block.append(none);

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

// Pointing at a figure shows the nearest value, and two buttons save it. Its script is loaded at first need.
for (const image of document.querySelectorAll('.md-content img[src*="figures/"][src$=".svg"]')) {
  const make = (tag, className, parent, more) => parent.appendChild(Object.assign(document.createElement(tag), { className }, more));
  const chart = Object.assign(document.createElement("span"), { className: "chart" });
  image.replaceWith(chart);
  chart.append(image);
  const [spot, tip] = ["spot", "tip"].map((name) => make("span", name, chart, { hidden: true }));
  tip.role = "tooltip";
  let loading;
  const figure = () =>
    (loading ??= new Promise((resolve) => {
      make("script", "", document.head, { src: image.src.replace(/svg$/, "js"), onload: ({ target }) => resolve(target.figure) });
    }));

  let pointing = false;
  const point = async ({ clientX, clientY }) => {
    pointing = true;
    const { points } = await figure();
    const { left, top, width, height } = image.getBoundingClientRect();
    const distance = ([x, y]) => Math.hypot(left + x * width - clientX, top + y * height - clientY);
    if (!pointing || !points.length) return;
    const [x, y, series, at, value] = points.reduce((best, each) => (distance(each) < distance(best) ? each : best));
    tip.textContent = `${at}\n${series}: ${value}`;
    spot.hidden = tip.hidden = false;
    Object.assign(spot.style, { left: `${x * width}px`, top: `${y * height}px` });
    const across = Math.min(Math.max(x * width - tip.offsetWidth / 2, 0), width - tip.offsetWidth);
    Object.assign(tip.style, { left: `${across}px`, top: `${y * height - tip.offsetHeight - 12}px` });
  };
  const leave = () => (spot.hidden = tip.hidden = !(pointing = false));
  image.addEventListener("pointermove", point);
  image.addEventListener("pointerdown", point);
  image.addEventListener("pointerleave", ({ pointerType }) => pointerType === "touch" || leave());
  addEventListener("pointerdown", ({ target }) => target === image || leave());

  const png = async ({ svg }) => {
    const picture = new Image();
    picture.src = `data:image/svg+xml,${encodeURIComponent(svg)}`;
    await picture.decode();
    const canvas = Object.assign(document.createElement("canvas"), { width: 3 * picture.width, height: 3 * picture.height });
    canvas.getContext("2d").drawImage(picture, 0, 0, canvas.width, canvas.height);
    return new Promise((resolve) => canvas.toBlob(resolve));
  };
  // The byte order mark makes Excel read the file as UTF-8.
  const csv = (loaded) => new Blob(["\ufeff", loaded.csv], { type: "text/csv" });
  const saves = make("span", "saves", chart);
  for (const [kind, content] of Object.entries({ png, csv })) {
    make("button", "", saves, { textContent: `Save ${kind.toUpperCase()}` }).addEventListener("click", async () => {
      const href = URL.createObjectURL(await content(await figure()));
      Object.assign(document.createElement("a"), { href, download: image.src.split("/").pop().replace(/svg$/, kind) }).click();
    });
  }
}

// What the theme leaves out for keyboards and screen readers.
addEventListener("load", () => {
  document.querySelector(".md-search")?.setAttribute("aria-label", "Search");
  for (const wrap of document.querySelectorAll(".md-typeset__scrollwrap")) {
    if (wrap.scrollWidth > wrap.clientWidth) wrap.tabIndex = 0;
  }
});
