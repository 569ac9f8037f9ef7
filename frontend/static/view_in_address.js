// Gives a drawn chart the zoom and the hidden lines that an address has after its #,
// as in "#xaxis=2_3.5&hide=node1".

// A narrow screen breaks a long name into lines.
const unwrapped = (name) => name?.replaceAll("<br>", " ");

export async function restoreView(chart, hash) {
  const view = new URLSearchParams(hash.slice(1));
  const names = view.getAll("hide").map(unwrapped);
  const named = chart.data.filter((trace) => names.includes(unwrapped(trace.name)));
  const isHidden = (trace) => named.some((each) => each === trace || (each.legendgroup && each.legendgroup === trace.legendgroup));
  const places = chart.data.flatMap((trace, place) => (isHidden(trace) ? [place] : []));
  if (places.length) await Plotly.restyle(chart, { visible: "legendonly" }, places);
  for (const axis of ["xaxis", "yaxis"]) {
    const range = view.get(axis)?.split("_").map(Number);
    if (range?.length === 2 && range.every(Number.isFinite)) await Plotly.relayout(chart, { [`${axis}.range`]: range });
  }
}
