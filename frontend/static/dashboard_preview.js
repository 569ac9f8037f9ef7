// Previews the chart that is about to be saved, and offers a choice if its page has several.

import { figureLabels, showSavedChart } from "./saved_charts.js";

const card = document.querySelector(".saved-chart");
const choice = document.getElementById("figure");

showSavedChart(card, choice.value);
choice.addEventListener("change", () => showSavedChart(card, choice.value));

const [first, ...others] = await figureLabels(card).catch(() => []);
if (others.length) {
  // The first has no value, so that the saved chart survives a change of its label.
  const options = others.map((label) => new Option(label, label, false, label === choice.value));
  choice.replaceChildren(new Option(first, ""), ...options);
  document.getElementById("figure-choice").hidden = false;
}
