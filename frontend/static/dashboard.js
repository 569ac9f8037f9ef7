// Loads each chart of a dashboard when it comes near the screen, so that the first ones appear quickly.

import { showSavedChart } from "./saved_charts.js";

function loadVisible(entries, observer) {
  for (const { target: card } of entries.filter((entry) => entry.isIntersecting)) {
    observer.unobserve(card);
    showSavedChart(card, card.dataset.figure);
  }
}

const observer = new IntersectionObserver(loadVisible, { rootMargin: "200px" });
document.querySelectorAll(".saved-chart:has(.source)").forEach((card) => observer.observe(card));
