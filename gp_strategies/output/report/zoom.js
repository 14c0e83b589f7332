// One zoom for all the charts over time. It counts in the bars drawn, so it never leaves them.
function zoomTogether(charts, times) {
  const FEWEST_BARS = 5;
  const last = times.length - 1;
  const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
  const year = document.querySelector("[data-year]");
  let [start, length] = [0, last];

  let frame;
  const show = (from, bars) => {
    length = clamp(bars, FEWEST_BARS, last);
    start = clamp(from, 0, last - length);
    if (year) year.value = "";
    const span = length < last ? [start, start + length].map((bar) => times[Math.round(bar)]) : null;
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(() => charts.forEach((chart) => chart.view.signal("zoom", span).runAsync()));
  };
  // What is at `anchor`, a share of the width, stays in its place.
  const scale = (factor, anchor = 0.5) => {
    const bars = clamp(length * factor, FEWEST_BARS, last);
    show(start + (length - bars) * anchor, bars);
  };

  for (const button of document.querySelectorAll("[data-zoom]")) {
    button.addEventListener("click", () => scale(Number(button.dataset.zoom)));
  }

  if (year) {
    const years = times.map((time) => new Date(time).getUTCFullYear());
    year.append(...[...new Set(years)].map((one) => new Option(one)));
    year.hidden = years[0] === years[last];
    year.addEventListener("change", () => {
      const picked = year.value;
      const first = years.indexOf(Number(picked));
      show(first, picked ? years.lastIndexOf(Number(picked)) - first : last);
      year.value = picked;
    });
  }

  for (const chart of charts) {
    const across = (x) => (x - chart.getBoundingClientRect().left - chart.view.origin()[0]) / chart.view.width();
    // The wheel alone still scrolls the page. A trackpad's pinch arrives as Ctrl and the wheel.
    chart.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      scale(1.002 ** (event.deltaY * 16 ** event.deltaMode), clamp(across(event.clientX), 0, 1));
    });

    const pressed = new Map(); // where the mouse or each finger is
    chart.addEventListener("pointerdown", (event) => pressed.set(event.pointerId, across(event.clientX)));
    addEventListener("pointermove", (event) => {
      if (!pressed.has(event.pointerId)) return;
      const [was, now] = [pressed.get(event.pointerId), across(event.clientX)];
      const other = [...pressed].find(([id]) => id !== event.pointerId)?.[1];
      pressed.set(event.pointerId, now);
      if (other === undefined) show(start + (was - now) * length, length);
      else if (now !== other) scale(Math.abs((was - other) / (now - other)), other);
    });
    for (const ending of ["pointerup", "pointercancel"]) {
      addEventListener(ending, (event) => pressed.delete(event.pointerId));
    }
  }
}
