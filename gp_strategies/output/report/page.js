// What every table and block of any page gets: sorting, folding, a copy button, and unfolding for print.
(() => {
  const FOLDED_FROM = 60; // rows
  const button = (text, onclick) => Object.assign(document.createElement("button"), { textContent: text, onclick });

  // A cell sorts by the figure that it starts with, and then as text. Dates start with their year.
  const figure = (text) => parseFloat(text.replace(/(\d),(?=\d{3})/g, "$1"));
  const isBlank = (text) => ["", "n/a"].includes(text.trim());
  const alphabet = new Intl.Collator("en", { numeric: true });
  let sorting;
  // Tablesort wants the larger first, and reverses that for an ascending column. Blanks go last either way.
  Tablesort.extend("figures", () => true, (a, b) => {
    if (isBlank(a) !== isBlank(b)) {
      return (isBlank(a) - isBlank(b)) * (sorting.current.getAttribute("aria-sort") === "descending" ? 1 : -1);
    }
    const [x, y] = [figure(a), figure(b)];
    return isNaN(y) - isNaN(x) || y - x || alphabet.compare(b.trim(), a.trim());
  });

  for (const table of document.querySelectorAll("main table")) {
    if (!table.tHead && table.rows[0]?.querySelector("th")) table.createTHead().append(table.rows[0]);
    if (!table.tHead || !table.tBodies.length) continue;
    const sorter = new Tablesort(table);
    // A row of class "joined" goes on in the row below it.
    const pairs = [...table.querySelectorAll("tr.joined")].map((row) => [row, row.nextElementSibling]);
    table.addEventListener("beforeSort", () => (sorting = sorter));
    table.addEventListener("afterSort", () => pairs.forEach(([row, rest]) => row.after(rest)));

    const rows = table.tBodies[0].rows.length - pairs.length;
    if (rows > FOLDED_FROM) {
      const all = `Show all ${rows.toLocaleString("en")} rows`;
      const toggle = button(all, () => (toggle.textContent = table.classList.toggle("folded") ? all : "Show fewer"));
      table.classList.add("folded");
      (table.closest(".scroll") ?? table).after(toggle);
    }
  }

  for (const block of document.querySelectorAll("main pre")) {
    // Unlike navigator.clipboard, this also works in a notebook's frame.
    const copy = button("Copy", () => {
      getSelection().selectAllChildren(block);
      copy.textContent = document.execCommand("copy") ? "Copied" : "Selected";
      setTimeout(() => (copy.textContent = "Copy"), 2000);
    });
    copy.className = "copy";
    block.before(copy);
  }

  // Firefox ignores break-after, so a picture and what introduces it go in one box that print won't break.
  for (const picture of document.querySelectorAll("main :is(.chart, .rule, .pair)")) {
    const group = [picture];
    while (group[0].previousElementSibling?.matches("h2, h3, .note, .zoom")) group.unshift(group[0].previousElementSibling);
    if (group.length === 1) continue;
    const box = Object.assign(document.createElement("div"), { className: "unbroken" });
    picture.after(box);
    box.append(...group);
  }

  addEventListener("beforeprint", () => {
    const closed = document.querySelectorAll("details:not([open])");
    const setOpen = (open) => closed.forEach((details) => (details.open = open));
    setOpen(true);
    addEventListener("afterprint", () => setOpen(false), { once: true });
  });
})();
