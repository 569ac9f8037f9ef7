// Keeps what was typed into any posted form: after the Back button, and after a new sign-in.
// It also gives a repeated post the id of the first, so that web/repeated_forms.py recognises it.

const SAVE_PAUSE_MS = 300; // Browsers limit how often a page may write its history entry.
const LAST_POST = "benchyard.lastPost";
const REPEAT_NOTICE = "You had already sent this form, so nothing was done twice. To do the same again, open the form anew.";
const UNSENT_NOTICE = "The form was not sent, because you had been signed out. Check it, and send it again.";

const postForms = () => [...document.querySelectorAll('form[method="post"]')];
const isTick = (field) => field.type === "checkbox" || field.type === "radio";
const address = () => location.pathname + location.search;

const NOT_KEPT = '[type="password"], [type="file"], [data-secret], [type="hidden"]:not([data-keep])';

// Hidden fields describe the page as it is now, so they are kept only if they are marked.
// `form.elements` would not do: the stream workload has a field of that name.
const keptFields = (form) => [...form.querySelectorAll(`:is(input, select, textarea)[name]:not(${NOT_KEPT})`)];

// Forms with the same address differ in their hidden fields, such as the project of a table's row.
function keyOf(form) {
  const hidden = [...form.querySelectorAll('[type="hidden"]:not([name="form_id"], [data-keep])')];
  return JSON.stringify([form.getAttribute("action"), ...hidden.map((field) => [field.name, field.value])]);
}

const typedIn = (form) => keptFields(form).filter((field) => !isTick(field) || field.checked).map((field) => [field.name, field.value]);

// `drafts` has the typed names and values of each form, by its key.
function restore(drafts = {}) {
  for (const form of postForms().filter((each) => keyOf(each) in drafts)) {
    const typed = drafts[keyOf(form)];
    for (const field of keptFields(form)) {
      const values = typed.filter(([name]) => name === field.name).map(([, value]) => value);
      const before = isTick(field) ? field.checked : field.value;
      if (isTick(field)) field.checked = values.includes(field.value);
      else if (values.length) field.value = values[0];
      if (before !== (isTick(field) ? field.checked : field.value)) field.closest("details")?.setAttribute("open", "");
    }
    form.dispatchEvent(new Event("input", { bubbles: true }));
  }
}

const remember = (changes, url) => history.replaceState({ ...history.state, ...changes }, "", url);
const saveDraft = (form) => remember({ drafts: { ...history.state?.drafts, [keyOf(form)]: typedIn(form) } });

// A browser may forbid storage. The id that the server put into the form still holds then.
function lastPost() {
  try {
    return JSON.parse(sessionStorage.getItem(LAST_POST)) ?? {};
  } catch {
    return {};
  }
}

function setLastPost(post) {
  try {
    sessionStorage.setItem(LAST_POST, JSON.stringify(post));
    return true;
  } catch {
    return false;
  }
}

function notify(text) {
  const notice = Object.assign(document.createElement("p"), { className: "notice", role: "status", textContent: text });
  document.querySelector("main").prepend(notice);
}

// Unlike `randomUUID`, this also works on a page that was loaded over plain HTTP.
const newId = () => [...crypto.getRandomValues(new Uint8Array(16))].map((byte) => byte.toString(16).padStart(2, "0")).join("");

let hasReturned = false;

function onSubmit(event) {
  const { target: form, submitter } = event;
  if (event.defaultPrevented || form.getAttribute("method") !== "post") return;
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) return event.preventDefault();
  // Signing in twice does no harm, and the last post may be waiting for it.
  if (form.getAttribute("action") === "/signin") return form.querySelector('[name="form_id"]')?.remove();
  saveDraft(form);
  const last = lastPost();
  const drafts = { [keyOf(form)]: typedIn(form) };
  const content = JSON.stringify([drafts, submitter?.value, submitter?.getAttribute("formaction")]);
  // Only the tab's latest post can be repeated. After Pause and Resume, a second Pause is meant.
  // So is a lone button that is pressed after Back, since someone else may have resumed meanwhile.
  const isMeantAgain = hasReturned && !keptFields(form).length;
  const isRepeat = !isMeantAgain && Boolean(last.id) && last.id === history.state.postId && last.content === content;
  if (isMeantAgain) hasReturned = false; // The second half of a double click is still a repeat.
  const id = isRepeat ? last.id : newId();
  // Files and secrets are not part of `content`, so only the server knows whether they are the same.
  const isSureRepeat = isRepeat && hasReturned && !form.querySelector('[type="file"], [data-secret]');
  if (!setLastPost({ id, content, drafts, page: address(), isSureRepeat })) return;
  remember({ postId: id });
  for (const field of form.querySelectorAll('[name="form_id"]')) field.value = id;
}

// Runs on a page that was loaded anew, which may be the answer to the last post.
function followUpLastPost() {
  const last = lastPost();
  if (location.pathname === "/signin" && new URLSearchParams(location.search).has("unsent")) {
    setLastPost({ page: last.page, drafts: last.drafts, isUnsent: true });
  } else if (last.isUnsent && last.page?.split("?")[0] === location.pathname) {
    restore(last.drafts);
    notify(UNSENT_NOTICE);
    setLastPost({});
  } else if (last.id && document.querySelector("[data-refused]")) {
    // The address that a form posts to may have no page, and lacks the choices of the form's own.
    remember({ drafts: last.drafts }, last.page);
    setLastPost({});
  } else if (last.id) {
    if (last.isSureRepeat) notify(REPEAT_NOTICE);
    setLastPost({ id: last.id, content: last.content });
  }
}

export function keepForms() {
  const how = performance.getEntriesByType("navigation")[0]?.type;
  if (how === "back_forward") {
    hasReturned = true;
    restore(history.state?.drafts);
  } else {
    if (how === "reload") remember({ drafts: {}, postId: null });
    followUpLastPost();
  }
  addEventListener("pageshow", ({ persisted }) => (hasReturned ||= persisted));

  let timer;
  document.addEventListener("input", ({ target }) => {
    const form = target.closest('form[method="post"]');
    clearTimeout(timer);
    if (form) timer = setTimeout(saveDraft, SAVE_PAUSE_MS, form);
  });
  document.addEventListener("change", ({ target }) => postForms().includes(target.form) && saveDraft(target.form));
  document.addEventListener("submit", onSubmit);

  // Enter presses a form's first button, unless the field lies in a part that has its own.
  document.addEventListener("keydown", (event) => {
    const button = event.key === "Enter" && event.target.matches("input") && event.target.closest("[data-own-button]")?.querySelector("button");
    if (!button || event.isComposing) return;
    event.preventDefault();
    button.click();
  });
}
