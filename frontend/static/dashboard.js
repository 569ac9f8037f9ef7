// Loads each chart of a dashboard when it comes near the screen, so that the first ones appear quickly.

import { showSavedChart } from "./saved_charts.js";

const waiting = new Set(document.querySelectorAll(".saved-chart:has(.source)"));

function load(card) {
  if (waiting.delete(card)) showSavedChart(card, card.dataset.figure);
}

const observer = new IntersectionObserver(
  (entries) => entries.filter((entry) => entry.isIntersecting).forEach((entry) => load(entry.target)),
  { rootMargin: "200px" },
);
waiting.forEach((card) => observer.observe(card));
