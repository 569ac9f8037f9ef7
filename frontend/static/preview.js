// The submit form: keeps its estimate and commands in step with its fields, and its fields through links.

import { inProject } from "./addresses.js";

const PAUSE_MS = 200;
// These mean the same for every workload.
const SHARED_FIELDS = ["on", "runtime", "name", "tags", "git.branch", "git.commit", "time_limit_seconds", "run.burn_in", "cron", "time_zone"];
const form = document.getElementById("submit");
const preview = document.getElementById("preview");
let timer, request;

async function refresh() {
  request?.abort();
  request = new AbortController();
  const body = new URLSearchParams(new FormData(form));
  body.delete("form_id"); // A preview is never a repeat: the fleet may have changed.
  const reply = await fetch(inProject("/submit/preview"), { method: "POST", body, signal: request.signal });
  if (!reply.ok || reply.redirected) throw new Error("no preview");
  const html = await reply.text();
  const wasOpen = Boolean(preview.querySelector("details[open]"));
  preview.innerHTML = html;
  preview.querySelector("details")?.toggleAttribute("open", wasOpen);
}

// An outdated preview would describe another run. Submitting reports the fault itself.
const clear = (error) => error.name === "AbortError" || preview.replaceChildren();

form.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(() => refresh().catch(clear), PAUSE_MS);
});
// After the Back button, the fields may have been filled in again before this script ran.
if (performance.getEntriesByType("navigation")[0]?.type === "back_forward" || document.querySelector(".notice")) refresh().catch(clear);

form.addEventListener("click", (event) => {
  if (!event.target.matches(".preset") || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  const shape = new URL(event.target.href).searchParams;
  for (const name of ["batch", "inputs", "outputs"]) document.getElementById(name).value = shape.get(name);
  form.dispatchEvent(new Event("input", { bubbles: true }));
});

for (const link of document.querySelectorAll("[data-keeps-fields]")) {
  link.addEventListener("click", () => {
    const url = new URL(link.href);
    const typed = new FormData(form);
    for (const name of SHARED_FIELDS) {
      const text = typed.getAll(name).join(",");
      if (text) url.searchParams.set(name, text);
    }
    if (form.querySelector("[data-own-button][open]")) url.searchParams.set("schedule", "");
    link.href = url;
  });
}
