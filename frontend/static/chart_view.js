// Keeps a chart's zoom and hidden lines in the address, after the #, so that a shared address shows them.
// A change of filter draws other data, and so starts without them.

import { restoreView } from "./view_in_address.js";

const AXES = ["xaxis", "yaxis"];
const chart = document.querySelector("main .chart");
const rangeOf = (axis) => chart.layout[axis].range.map((end) => Number(end.toPrecision(6))).join("_");

function save(served) {
  const view = new URLSearchParams();
  for (const axis of AXES) {
    if (chart.layout[axis].autorange !== true && rangeOf(axis) !== served[axis]) view.set(axis, rangeOf(axis));
  }
  for (const trace of chart.data) if (trace.visible === "legendonly") view.append("hide", trace.name);
  history.replaceState(history.state, "", Object.assign(new URL(location), { hash: view }));
}

// charts.js draws the chart once plotly.js has loaded.
const drawing = new MutationObserver(async () => {
  if (!chart.querySelector(".main-svg .trace")) return;
  drawing.disconnect();
  const served = Object.fromEntries(AXES.map((axis) => [axis, rangeOf(axis)]));
  await restoreView(chart, location.hash);
  for (const event of ["plotly_relayout", "plotly_restyle"]) chart.on(event, () => save(served));
});
if (chart) drawing.observe(chart, { childList: true, subtree: true });
