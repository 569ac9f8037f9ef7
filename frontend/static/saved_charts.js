// Shows a saved chart: it fetches the chart's page, and takes that page's finding and figure.

import { discardCharts, drawCharts } from "./charts.js";
import { restoreView } from "./view_in_address.js";

const MAX_FIGURES = 3; // Several figures of a page can have the same label.
const pages = new Map();

async function fetchPage(address) {
  const reply = await fetch(address);
  if (new URL(reply.url).pathname === "/signin") location.reload(); // Signed out meanwhile.
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  return { page, isRefused: !reply.ok };
}

function pageOf(card) {
  const { href } = card.querySelector(".source");
  if (!pages.has(href)) pages.set(href, fetchPage(href));
  return pages.get(href);
}

const labelOf = (figure) => figure.getAttribute("aria-label");
const figuresOf = (page) => [...page.querySelectorAll("main .chart")];

function element(name, className, ...children) {
  const made = Object.assign(document.createElement(name), { className });
  made.append(...children);
  return made;
}

function copyOfFinding(finding, address) {
  const copy = document.importNode(finding, true);
  copy.removeAttribute("id");
  for (const link of copy.querySelectorAll("a[href]")) link.href = new URL(link.getAttribute("href"), address);
  return copy;
}

function copyOfFigure(figure, address, cardTitle) {
  const copy = document.importNode(figure, true);
  const source = copy.querySelector("script");
  // The zoom after the # of an address belongs to the first chart of its page.
  if (figure === figuresOf(figure.ownerDocument)[0]) copy.dataset.view = new URL(address).hash;
  // A link such as "?case=3" is relative to the chart's own page.
  const withPage = (_, value) => (typeof value === "string" && /^\?\w+=/.test(value) ? new URL(value, address).href : value);
  const { data, layout } = JSON.parse(source.textContent);
  for (const trace of data) trace.customdata &&= JSON.parse(JSON.stringify(trace.customdata), withPage);
  delete layout.meta?.zoom; // A zoom must not change the dashboard's address.
  source.textContent = JSON.stringify({ data, layout });
  copy.style.minWidth = `${layout.meta?.width ?? 0}px`;
  const scroller = Object.assign(element("div", "scroll", copy), { tabIndex: 0, role: "group" });
  scroller.ariaLabel = cardTitle;
  return scroller;
}

function contentOf({ page, isRefused }, card, label) {
  const { href } = card.querySelector(".source");
  const finding = page.querySelector("main .finding");
  if (isRefused) {
    const reason = page.querySelector("main :is(.error, .alert)") ?? finding ?? page.querySelector("main p");
    return [element("p", "notice", `This chart cannot be shown. ${reason?.textContent ?? "The server did not answer."}`)];
  }
  const all = figuresOf(page);
  const chosen = all.filter((figure) => labelOf(figure) === (label || labelOf(all[0])));
  const missing = all.length ? `The page no longer has the chart “${label}”.` : "The page has no chart for these filters now.";
  return [
    ...(finding ? [copyOfFinding(finding, href)] : []),
    ...(chosen.length ? [] : [element("p", "notice", missing)]),
    ...chosen.slice(0, MAX_FIGURES).map((figure) => copyOfFigure(figure, href, card.querySelector("h2").textContent)),
  ];
}

// The labels of the figures on the card's page.
export async function figureLabels(card) {
  return [...new Set(figuresOf((await pageOf(card)).page).map(labelOf))];
}

// Without a `label`, it shows the page's first figure.
export async function showSavedChart(card, label) {
  const shown = card.querySelector(".shown");
  const content = await pageOf(card).then(
    (fetched) => contentOf(fetched, card, label),
    () => [element("p", "notice", "The server did not answer. Reload the page to try again.")],
  );
  discardCharts(shown);
  shown.replaceChildren(...content);
  shown.removeAttribute("aria-busy");
  // A chart with a bar for each of fifty nodes needs a whole row of the dashboard.
  if (content.some((each) => each.scrollWidth > each.clientWidth)) card.classList.add("wide");
  await drawCharts(shown);
  const chart = shown.querySelector("[data-view]");
  if (chart) await restoreView(chart, chart.dataset.view);
}
