// Keeps #live up to date while it has a version. The server answers 204 until that changes.

import { discardCharts, drawCharts } from "./charts.js";

const PAUSE_MS = 500;
// A large run's page is costly to build, perhaps on the very machine that is being measured.
const PAUSE_PER_WORK = 20;
const REPLY_TIMEOUT_MS = 20_000;

// What identifies a control across refreshes, so that the keyboard keeps its place.
const nameOf = (control) => control.getAttribute("href") ?? control.form?.action ?? control.textContent;

async function refresh(live) {
  const url = new URL(location);
  url.searchParams.set("seen", live.dataset.version);
  const reply = await fetch(url, { signal: AbortSignal.timeout(REPLY_TIMEOUT_MS) });
  if (reply.redirected) return location.reload(); // Signed out meanwhile.
  // A schedule's look at a branch is deleted once it has queued the new commits.
  if (reply.status === 404 && live.dataset.whenGone) return location.replace(live.dataset.whenGone);
  if (reply.status === 204) return;
  if (reply.status >= 400 && reply.status < 500 && reply.status !== 429) return location.reload(); // The page says why.
  if (!reply.ok) throw new Error(reply.statusText);
  const fresh = new DOMParser().parseFromString(await reply.text(), "text/html").getElementById("live");
  const focused = live.contains(document.activeElement) && nameOf(document.activeElement);
  const unfolded = [...live.querySelectorAll("details[open] > summary")].map(nameOf);
  for (const summary of fresh.querySelectorAll("summary")) summary.parentElement.open ||= unfolded.includes(nameOf(summary));
  discardCharts(live);
  live.replaceWith(fresh);
  [...fresh.querySelectorAll("a, button, summary")].find((each) => focused && nameOf(each) === focused)?.focus({ preventScroll: true });
  drawCharts(fresh);
}

function showConnection(text) {
  const notice = document.getElementById("connection");
  if (notice.textContent !== text) notice.textContent = text; // A screen reader announces each change.
}

export async function keepLive() {
  let pause = Number(document.getElementById("live")?.dataset.pause ?? PAUSE_MS);
  let answeredAt = new Date();
  for (let live; (live = document.getElementById("live"))?.dataset.version; ) {
    await new Promise((resolve) => setTimeout(resolve, pause));
    if (document.hidden) continue;
    const start = performance.now();
    try {
      await refresh(live);
      answeredAt = new Date();
      showConnection("");
    } catch {
      showConnection(`The server does not answer. This page shows how things stood at ${answeredAt.toLocaleTimeString()}, and keeps trying.`);
    }
    const least = document.getElementById("live").dataset.pause ?? PAUSE_MS;
    pause = Math.min(10_000, Math.max(least, PAUSE_PER_WORK * (performance.now() - start)));
  }
}
