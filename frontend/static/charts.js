// Draws the figures that the server embeds. plotly.js is loaded only where there is one.

import { inProject } from "./addresses.js";
import { keepAddress } from "./history_address.js";

const CONFIG = {
  responsive: true,
  displaylogo: false,
  showTips: false,
  showSendToCloud: false, // That button would send the data to an outside service.
  modeBarButtonsToRemove: ["select2d", "lasso2d"],
};

const NARROW_PIXELS = 640;
const NARROW_NAME_LENGTH = 36;
const LEGEND_PIXELS = 50; // A figure's own height has room for a legend of this size.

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
  // On a touch screen, a drag scrolls the page until the reader presses the Zoom button.
  const dragmode = matchMedia("(pointer: coarse)").matches ? false : "zoom";
  return { data: { bar, heatmap }, layout: { dragmode, font, modebar, paper_bgcolor, xaxis: axis, yaxis: axis } };
}

function follow(link) {
  const url = inProject(link);
  const units = new URLSearchParams(location.search).get("units");
  if (units) url.searchParams.set("units", units);
  location.assign(url);
}

function fitPhone(data, layout) {
  // A figure with long labels may bring shorter ones.
  Object.assign(layout.yaxis ?? {}, layout.meta?.narrow);
  // The blank title keeps a legend at the top clear of the buttons, which a touch screen always shows.
  layout.legend = { font: { size: 11 }, title: { text: " ", side: "top" }, ...layout.legend };
  const line = new RegExp(`(.{1,${NARROW_NAME_LENGTH}}|\\S+)(?: +|$)`, "g");
  for (const trace of data) {
    if (trace.name?.length > NARROW_NAME_LENGTH) trace.name = trace.name.replace(line, "$1<br>").replace(/<br>$/, "");
  }
}

// A legend with many entries makes the figure taller. Plotly would shrink the plot instead.
async function makeRoomForLegend(chart) {
  const extra = (chart.querySelector(".legend .bg")?.getBBox().height ?? 0) - LEGEND_PIXELS;
  if (extra <= 0 || chart.layout.legend?.orientation !== "h") return;
  const height = chart.clientHeight + Math.ceil(extra);
  chart.style.height = `${height}px`;
  await Plotly.relayout(chart, { height });
}

// Plotly's legend answers only to the mouse. This makes each entry a checkbox for the keyboard.
function labelLegend(chart) {
  for (const entry of chart.querySelectorAll(".legend .traces")) {
    const toggle = entry.querySelector(".legendtoggle");
    if (!toggle || chart.layout.legend?.itemclick === false) continue;
    const lines = [...entry.querySelectorAll(".legendtext .line")].map((line) => line.textContent);
    toggle.setAttribute("tabindex", "0");
    toggle.setAttribute("role", "checkbox");
    toggle.setAttribute("aria-label", lines.join(" ") || entry.textContent);
    toggle.setAttribute("aria-checked", Number(entry.style.opacity || 1) === 1);
  }
}

function toggleByKey(event) {
  if (!event.target.matches(".legendtoggle") || ![" ", "Enter"].includes(event.key)) return;
  event.preventDefault();
  for (const kind of ["mousedown", "mouseup"]) event.target.dispatchEvent(new MouseEvent(kind, { bubbles: true }));
}

export async function drawCharts(root) {
  for (const source of root.querySelectorAll(".chart > script")) {
    const chart = source.parentElement;
    const { data, layout } = JSON.parse(source.textContent);
    if (innerWidth < NARROW_PIXELS) fitPhone(data, layout);
    await loadPlotly();
    const toImageButtonOptions = { filename: chart.getAttribute("aria-label"), scale: 2 };
    await Plotly.newPlot(chart, data, { ...layout, template: pageTheme() }, { ...CONFIG, toImageButtonOptions });
    chart.on("plotly_click", ({ points }) => points[0].customdata && follow(points[0].customdata));
    chart.on("plotly_afterplot", () => labelLegend(chart));
    chart.addEventListener("keydown", toggleByKey);
    labelLegend(chart);
    await makeRoomForLegend(chart);
    if (layout.meta?.zoom) keepAddress(chart);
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
