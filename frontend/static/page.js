import { showProjectInAddress } from "./addresses.js";
import { drawCharts } from "./charts.js";
import { keepForms } from "./forms.js";
import { keepLive } from "./live.js";

showProjectInAddress();
keepForms();
drawCharts(document);
keepLive();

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
