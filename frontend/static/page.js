import { showProjectInAddress } from "./addresses.js";
import { drawCharts } from "./charts.js";
import { keepLive } from "./live.js";

showProjectInAddress();
drawCharts(document);
keepLive();

// A double click must not post a form twice. The pause ends, in case the page stays.
const REPOST_PAUSE_MS = 5000;
let postedAt = new WeakMap();

// The server takes two posts with the same id and entries as one, however long the first one takes.
function forgetPosts() {
  postedAt = new WeakMap();
  for (const field of document.getElementsByName("form_id")) field.value = crypto.getRandomValues(new Uint32Array(4)).join("-");
}
forgetPosts();
addEventListener("pageshow", ({ persisted }) => persisted && forgetPosts()); // As after the Back button.

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented || form.getAttribute("method") !== "post") return;
  const isRepeat = performance.now() - postedAt.get(form) < REPOST_PAUSE_MS;
  if (isRepeat || (form.dataset.confirm && !confirm(form.dataset.confirm))) return event.preventDefault();
  postedAt.set(form, performance.now());
});

document.addEventListener("click", ({ target }) => {
  const switcher = document.querySelector(".switcher[open]");
  if (switcher && !switcher.contains(target)) switcher.open = false;
});

// Keeps the address short enough to share.
document.querySelector("form[data-omit-empty]")?.addEventListener("formdata", ({ formData, target }) => {
  for (const [name, value] of [...formData]) {
    if (!value || value === target.elements[name].dataset?.default) formData.delete(name);
  }
});
