// Keeps the submit form's job count, time and commands in step with its fields.

import { inProject } from "./addresses.js";

const PAUSE_MS = 200;
const form = document.getElementById("submit");
const preview = document.getElementById("preview");
let timer, request;

async function refresh() {
  request?.abort();
  request = new AbortController();
  const body = new URLSearchParams(new FormData(form));
  body.delete("form_id"); // A preview is never a repeat: the fleet may have changed.
  const reply = await fetch(inProject("/submit/preview"), { method: "POST", body, signal: request.signal });
  if (reply.ok && !reply.redirected) preview.innerHTML = await reply.text();
}

form.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(() => refresh().catch(() => {}), PAUSE_MS); // Submitting reports any fault.
});
