// Draws the figures that the server embeds. plotly.js is loaded only where there is one.

import { inProject } from "./addresses.js";

const CONFIG = {
  responsive: true,
  displaylogo: false,
  showSendToCloud: false, // That button would send the data to an outside service.
  modeBarButtonsToRemove: ["select2d", "lasso2d"],
};

const NARROW_PIXELS = 640;
const RANGE_NAMES = ["days", "since", "until", "all"];

const served = new URLSearchParams(location.search);
let loading;

function loadPlotly() {
  loading ??= new Promise((resolve, reject) => {
    const script = document.createElement("script");
    Object.assign(script, { src: document.body.dataset.plotly, onload: resolve, onerror: reject });
    document.head.append(script);
  });
  return loading;
}

function pageTheme() {
  const style = getComputedStyle(document.body);
  const line = style.getPropertyValue("--line");
  const axis = { gridcolor: line, zerolinecolor: line };
  const font = { color: style.color, family: style.fontFamily };
  const modebar = { bgcolor: "transparent", color: "#999", activecolor: style.color };
  // Not transparent, so that a saved picture can be read.
  const paper_bgcolor = style.getPropertyValue("--card");
  const bar = [{ error_x: { color: style.color }, error_y: { color: style.color } }];
  const heatmap = [{ textfont: { color: style.color } }];
  return { data: { bar, heatmap }, layout: { font, modebar, paper_bgcolor, xaxis: axis, yaxis: axis } };
}

function withRange(address, range) {
  const url = new URL(address);
  for (const name of RANGE_NAMES) url.searchParams.delete(name);
  for (const [name, value] of range) url.searchParams.set(name, value);
  return url;
}

// On an axis of commits, the ends of a zoom are positions, and `times` has the time of each.
function rangeQuery(since, until, times) {
  if (!times) return Object.entries({ since, until });
  const shown = times.slice(Math.max(0, Math.floor(since)), Math.max(1, Math.ceil(until) + 1));
  return Object.entries({ since: shown[0] ?? times.at(-1), until: shown.at(-1) ?? times.at(-1) });
}

// A zoom goes into the address and the links. Where the server has more points for it, the page is loaded anew.
function keepZoom(change, { zoom: how, axis, times }, [first, last]) {
  const [since, until] = change["xaxis.range"] ?? [change["xaxis.range[0]"], change["xaxis.range[1]"]];
  const isAll = change["xaxis.autorange"];
  if (!isAll && (since === undefined || until === undefined)) return;
  const servedRange = [...served].filter(([name]) => RANGE_NAMES.includes(name));
  const isReset = since === first && until === last;
  const range = isAll ? [] : isReset ? servedRange : rangeQuery(since, until, times);
  // The axis says whether the range is one of measurements or of commits.
  const newAxis = axis === "time" || isAll || isReset ? [] : [["axis", axis]];
  const isWider = isAll || since < first || until > last;
  const url = withRange(location, [...range, ...newAxis]);
  if (isWider ? servedRange.length : how === "reload" && !isReset) return location.assign(url);
  history.replaceState(null, "", url);
  for (const link of document.querySelectorAll(".switch:not(.range) a, a[href*='history.csv']")) {
    const isAxisSwitch = link.closest(".axis");
    link.href = withRange(link.href, isAxisSwitch ? range : [...range, ...newAxis]);
  }
}

function follow(link) {
  const url = inProject(link);
  if (served.has("units")) url.searchParams.set("units", served.get("units"));
  location.assign(url);
}

export async function drawCharts(root) {
  for (const source of root.querySelectorAll(".chart > script")) {
    const chart = source.parentElement;
    const { data, layout } = JSON.parse(source.textContent);
    // A figure with long labels may bring shorter ones for a phone.
    if (innerWidth < NARROW_PIXELS) Object.assign(layout.yaxis ?? {}, layout.meta?.narrow);
    await loadPlotly();
    const toImageButtonOptions = { filename: chart.getAttribute("aria-label"), scale: 2 };
    await Plotly.newPlot(chart, data, { ...layout, template: pageTheme() }, { ...CONFIG, toImageButtonOptions });
    chart.on("plotly_click", ({ points }) => points[0].customdata && follow(points[0].customdata));
    if (layout.meta?.zoom) {
      const range = [...layout.xaxis.range];
      chart.on("plotly_relayout", (change) => keepZoom(change, layout.meta, range));
    }
  }
}

export function discardCharts(root) {
  root.querySelectorAll(".js-plotly-plot").forEach((chart) => Plotly.purge(chart));
}

matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
  for (const chart of document.querySelectorAll(".js-plotly-plot")) {
    Plotly.relayout(chart, { template: pageTheme() });
  }
});
