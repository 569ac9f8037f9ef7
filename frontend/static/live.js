// Keeps #live up to date while it has a version. The server answers 204 until that changes.

import { discardCharts, drawCharts } from "./charts.js";

const PAUSE_MS = 500;
// A large run's page is costly to build, perhaps on the very machine that is being measured.
const PAUSE_PER_WORK = 20;

// What identifies a control across refreshes, so that the keyboard keeps its place.
const nameOf = (control) => control.getAttribute("href") ?? control.form?.action;

async function refresh(live) {
  const url = new URL(location);
  url.searchParams.set("seen", live.dataset.version);
  const reply = await fetch(url);
  if (reply.redirected) return location.reload(); // Signed out meanwhile.
  // A schedule's look at a branch is deleted once it has queued the new commits.
  if (reply.status === 404 && live.dataset.whenGone) return location.replace(live.dataset.whenGone);
  if (reply.status !== 200) return;
  const fresh = new DOMParser().parseFromString(await reply.text(), "text/html").getElementById("live");
  const focused = live.contains(document.activeElement) && nameOf(document.activeElement);
  discardCharts(live);
  live.replaceWith(fresh);
  [...fresh.querySelectorAll("a, button")].find((each) => focused && nameOf(each) === focused)?.focus({ preventScroll: true });
  drawCharts(fresh);
}

export async function keepLive() {
  let pause = PAUSE_MS;
  for (let live; (live = document.getElementById("live"))?.dataset.version; ) {
    await new Promise((resolve) => setTimeout(resolve, pause));
    if (document.hidden) continue;
    const start = performance.now();
    await refresh(live).catch(() => {}); // The server may be restarting; ask again.
    pause = Math.min(10_000, Math.max(live.dataset.pause ?? PAUSE_MS, PAUSE_PER_WORK * (performance.now() - start)));
  }
}
