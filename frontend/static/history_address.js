// Keeps a history chart's zoom and hidden lines in the page's address, so that it can be shared.
//
// A zoom loads the page again with the new range. The chart, the sentence, the tables and the links
// then all come from the address, and so they are the same for everyone who opens it.

const ZOOM_NAMES = ["since", "until", "y", "last_result", "as_of"];
const PLACE_KEY = "place before a zoom";

function withHidden(address, names) {
  const url = new URL(address, location);
  url.searchParams.delete("hide");
  for (const name of names) url.searchParams.append("hide", name);
  return url;
}

function keepHidden(chart) {
  const names = new Set(chart.data.filter((trace) => trace.visible === "legendonly").map((trace) => trace.meta));
  const url = withHidden(location, names);
  history.replaceState(history.state, "", url);
  for (const link of document.querySelectorAll("a[data-keeps-legend]")) link.href = withHidden(link.href, names);
  for (const field of document.getElementsByName("back")) field.value = url.pathname + url.search;
}

function changedRange(change, axis) {
  const range = change[`${axis}.range`] ?? [change[`${axis}.range[0]`], change[`${axis}.range[1]`]];
  return range.some((end) => end !== undefined) ? range : null;
}

// On an axis of commits, the ends of a zoom are positions, and `times` has the time of each.
// An end that lies beyond the drawn commits becomes open.
function rangeQuery([since, until], times) {
  if (!times) return { since, until };
  const timeAt = (position) => times[Math.min(times.length - 1, Math.max(0, position))];
  return { since: since < -0.5 ? null : timeAt(Math.floor(since)), until: until > times.length - 0.5 ? null : timeAt(Math.ceil(until)) };
}

function zoomedAddress(chart, change, drawn) {
  const { axis, times, freezing } = chart.layout.meta.zoom;
  const [x, y] = ["xaxis", "yaxis"].map((name) => changedRange(change, name) && chart.layout[name].range);
  const isReset = change["xaxis.autorange"] || (x && String(x) === drawn);
  if (!(isReset || x || y)) return null;
  const query = isReset ? Object.fromEntries(ZOOM_NAMES.map((name) => [name, null])) : { ...freezing, y: y?.map((end) => Number(end.toPrecision(12))).join(",") };
  // The axis says whether the range is one of measurements or of commits.
  if (x && !isReset) Object.assign(query, rangeQuery(x, times), axis === "time" ? {} : { axis });
  const url = new URL(location);
  for (const [name, value] of Object.entries(query)) {
    if (value) url.searchParams.set(name, value);
    else url.searchParams.delete(name);
  }
  return url;
}

// The reader keeps the scroll position, and the button that has the keyboard's focus.
function loadZoomed(url) {
  if (String(url.searchParams) === String(new URLSearchParams(location.search))) return;
  sessionStorage.setItem(PLACE_KEY, JSON.stringify({ top: scrollY, button: document.activeElement.dataset.title }));
  location.assign(url);
}

function restorePlace(chart) {
  const place = JSON.parse(sessionStorage.getItem(PLACE_KEY));
  sessionStorage.removeItem(PLACE_KEY);
  if (!place) return;
  if (place.button) [...chart.querySelectorAll(".modebar-btn")].find((each) => each.dataset.title === place.button)?.focus();
  scrollTo({ top: place.top });
}

export function keepAddress(chart) {
  const drawn = String(chart.layout.xaxis.range);
  chart.on("plotly_restyle", () => keepHidden(chart));
  chart.on("plotly_relayout", (change) => {
    const url = zoomedAddress(chart, change, drawn);
    if (url) loadZoomed(url);
  });
  document.querySelector("form[data-keeps-legend]")?.addEventListener("formdata", ({ formData }) => {
    for (const name of new URLSearchParams(location.search).getAll("hide")) formData.append("hide", name);
  });
  // After the Back button, the browser may show the page as it was left: with the next zoom.
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
  restorePlace(chart);
}
