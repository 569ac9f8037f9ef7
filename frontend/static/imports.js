// Shows the preview below the form, so that the chosen files stay chosen.
import { inProject } from "./addresses.js";

const form = document.getElementById("upload");
const outcome = document.getElementById("outcome");
const CRITERION_FILE = /^(benchmark|estimates|sample)\.json$/;
const ASV_MACHINE_FILE = "machine.json";
let latest = 0;
let isImporting = false;

function say(text) {
  const alert = Object.assign(document.createElement("p"), { className: "alert", textContent: text });
  outcome.replaceChildren(alert);
}

// Leaving the page would lose the chosen files.
function askToSignIn() {
  say("You are no longer signed in, so nothing was sent. ");
  const link = Object.assign(document.createElement("a"), { href: "/signin", target: "_blank", textContent: "Sign in in a new tab" });
  outcome.firstChild.append(link, ", and then try again here.");
}

async function send(address) {
  const body = new FormData(form);
  const files = [...form.elements.files.files];
  const chosen = [...form.elements.folder.files];
  // The rest of Criterion's folder is charts, many times the size of its results.
  const wanted = chosen.some((file) => file.name === ASV_MACHINE_FILE) ? /\.json$/ : CRITERION_FILE;
  const inFolder = chosen.filter((file) => wanted.test(file.name));
  body.delete("folder");
  body.delete("form_id"); // The page stays, so a repeat is meant, and it adds no result twice.
  for (const file of inFolder) body.append("files", file, file.webkitRelativePath);
  const turn = ++latest;
  if (form.elements.folder.files.length && !inFolder.length) return say("This folder has no results of Criterion or asv.");
  if ([...files, ...inFolder].reduce((sum, file) => sum + file.size, 0) > form.dataset.limit) {
    return say(`This is more than the limit of ${form.dataset.limit / 2 ** 20} MiB. Choose fewer or smaller files.`);
  }
  outcome.setAttribute("aria-busy", "true");
  try {
    const reply = await fetch(address, { method: "POST", body });
    if (new URL(reply.url).pathname === "/signin") return askToSignIn();
    if (reply.redirected) return location.assign(reply.url);
    const page = new DOMParser().parseFromString(await reply.text(), "text/html");
    if (turn === latest) outcome.replaceChildren(...page.querySelector(":is(#outcome, main:not(:has(#outcome)))").children);
  } catch {
    say("The server did not answer, or the file changed after it was chosen. Choose it again.");
  } finally {
    outcome.removeAttribute("aria-busy");
  }
}

form?.addEventListener("change", () => {
  const hasFiles = form.elements.files.files.length || form.elements.folder.files.length;
  if (hasFiles && !isImporting) send(inProject("/imports/preview"));
});

form?.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (isImporting) return;
  const address = event.submitter?.getAttribute("formaction");
  isImporting = !address;
  await send(address ?? form.action);
  isImporting = false;
});
