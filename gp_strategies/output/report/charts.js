// Draws each [data-chart] element from CHARTS and the page's tables.
(async () => {
  const tables = JSON.parse(document.getElementById("tables").textContent);
  const rows = (table) => {
    const names = Object.keys(table);
    return table[names[0]].map((_, row) => Object.fromEntries(names.map((name) => [name, table[name][row]])));
  };

  const overTime = [];
  for (const element of document.querySelectorAll("[data-chart]")) {
    const spec = CHARTS[element.dataset.chart];
    const names = new Set([spec, ...spec.layer].filter((part) => part.data).map((part) => part.data.name));
    const datasets = Object.fromEntries([...names].map((name) => [name, rows(tables[name])]));
    // Vega warns of a layer that has no rows.
    const layer = spec.layer.filter((part) => !part.data || datasets[part.data.name].length);
    const options = { actions: false, renderer: names.has("account") ? "canvas" : "svg" };
    element.view = (await vegaEmbed(element, { ...spec, layer, datasets }, options)).view;
    if (names.has("account")) overTime.push(element);
    // A finger can't hover, so a tap stands for it.
    element.addEventListener("click", ({ target, clientX, clientY }) =>
      target.dispatchEvent(new PointerEvent("pointermove", { clientX, clientY, bubbles: true, pointerId: -1 })),
    );
  }
  if (overTime.length) zoomTogether(overTime, tables.account.time);
  document.body.dataset.drawn = "true";
})();
