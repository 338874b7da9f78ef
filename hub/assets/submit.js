// Sends forms without leaving the page, so that long work shows progress, and a mistake, a lost
// connection or an ended session costs nothing that was typed.

import { all, element, on, pageOf, soon, supersede, take } from "./dom.js";
import { forgetSelections } from "./selection.js";

const TYPING_PAUSE = 250;
const NO_ANSWER = "The hub did not answer. Send the form again: it will not be carried out twice.";

on("submit", "form[method=post]:not([data-plain])", async (/** @type {HTMLFormElement} */ form, event) => {
  event.preventDefault();
  if (form.ariaBusy) return;
  const { submitter } = /** @type {SubmitEvent} */ (event);
  const data = new FormData(form, submitter);
  supersede();
  const endProgress = showProgress(form, submitter);
  const response = await send(form, data).catch(() => undefined);
  const address = response?.headers.get("x-panel-address") ?? null;
  if (address && submitter?.hasAttribute("data-ends-selection")) forgetSelections();
  if (address && response?.status === 204) return go(address);
  const page = response && (await pageOf(response).catch(() => undefined));
  if (page) show(form, page, response.ok, address);
  else complain(form);
  endProgress();
});

// A question that was asked is about the form as it was.
on("input", "form:has(.banner [name=consent])", (form) => form.querySelector(".banner:has([name=consent])")?.remove());

on("input", "form:has([data-as-you-type])", (/** @type {HTMLFormElement} */ form) => {
  soon(TYPING_PAUSE, async (signal) => {
    const data = new FormData(form, all(form, "[data-as-you-type]")[0]);
    data.delete("_once");
    data.delete("_shown");
    const page = await send(form, data, signal).then(pageOf).catch(() => undefined);
    const region = form.dataset.region ?? "";
    if (signal.aborted || (page && take(page, region))) return;
    // What it shows is no longer what the form says.
    document.getElementById(region)?.replaceChildren(alarm(page));
  });
});

/**
 * @param {HTMLFormElement} form
 * @param {FormData} data
 * @param {AbortSignal} [signal]
 */
function send(form, data, signal) {
  const texts = () => new URLSearchParams([...data].map(([name, value]) => [name, String(value)]));
  const body = form.enctype === "multipart/form-data" ? data : texts();
  return fetch(form.action, { method: "POST", headers: { "x-panel-script": "yes" }, body, signal });
}

/** @param {string} address */
function go(address) {
  const [there, here] = [new URL(address, location.href), new URL(location.href)];
  for (const url of [there, here]) url.searchParams.sort();
  // A reload keeps the place in a long list.
  if (there.pathname + there.search === here.pathname + here.search) location.reload();
  else location.assign(there);
}

/**
 * @param {HTMLFormElement} form
 * @param {Document} page
 * @param {boolean} isOk
 * @param {string | null} address What a reload should lead to, if something was done.
 */
function show(form, page, isOk, address) {
  /** @type {HTMLFormElement[]} */
  const forms = all(page, "form[method=post]");
  const twin = forms.find((other) => other.getAttribute("action") === form.getAttribute("action"));
  const frame = page.querySelector(".frame");
  if (!frame) return complain(form, page);

  if (isOk && twin && take(page, form.dataset.region ?? "")) {
    clearComplaints(form);
    // Until something is done it is the same form, and the hub must know it as that if an answer was lost.
    if (address) input(form, "_once").value = input(twin, "_once").value;
    const region = document.getElementById(form.dataset.region ?? "");
    region?.scrollIntoView({ block: "nearest" });
    return;
  }
  if (!isOk && twin) {
    /** @type {HTMLInputElement[]} */
    const unshown = all(form, "[name]:is([type=password], [type=file])");
    for (const { name, files, value } of unshown) Object.assign(input(twin, name) ?? {}, files ? { files } : { value });
  }
  document.querySelector(".frame")?.replaceWith(frame);
  document.title = page.title;
  if (address) history.replaceState(null, "", address);
  else if (isOk) history.pushState(null, "");
  if (isOk) scrollTo(0, 0);
  point((!isOk && (all(frame, "[aria-invalid]")[0] ?? all(frame, "[role=alert]")[0])) || all(frame, "main")[0]);
}

/**
 * @param {HTMLFormElement} form
 * @param {string} name
 */
function input(form, name) {
  return /** @type {HTMLInputElement} */ (form.elements.namedItem(name));
}

/** @param {HTMLElement | undefined} target */
function point(target) {
  target?.closest("details")?.setAttribute("open", "");
  if (target && target.tabIndex < 0) target.tabIndex = -1;
  target?.focus({ preventScroll: target.matches("main") });
}

/**
 * The page's own alert, or else that no answer came.
 * @param {Document} [page]
 */
function alarm(page) {
  const [said] = page ? all(page, ".bare .banner.bad") : [];
  return said ?? element("div", { className: "banner bad", role: "alert" }, element("p", {}, NO_ANSWER));
}

/**
 * @param {HTMLFormElement} form
 * @param {Document} [page]
 */
function complain(form, page) {
  clearComplaints(form);
  const alert = alarm(page);
  (form.matches(".inline") ? form.closest("main") : form)?.prepend(alert);
  point(alert);
}

/** @param {HTMLFormElement} form */
function clearComplaints(form) {
  const old = [...all(form, ":scope > .banner.bad, .problem"), ...all(document, "main > .banner.bad[tabindex]")];
  for (const complaint of old) complaint.remove();
  for (const field of all(form, "[aria-invalid]")) field.ariaInvalid = null;
}

/**
 * A spinner at once, and after a second what is being waited for, with the time.
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 */
function showProgress(form, button) {
  const [status, start] = [element("span", { className: "progress", role: "status" }), Date.now()];
  const seconds = element("span", { ariaHidden: "true" });
  const timer = setInterval(() => {
    seconds.textContent = ` ${Math.round((Date.now() - start) / 1000)} s`;
    if (status.isConnected) return;
    button?.parentElement?.append(status);
    status.append(`${button?.dataset.progress ?? "Working"}…`, seconds);
  }, 1000);
  form.ariaBusy = "true";
  button?.classList.add("working");
  return () => {
    clearInterval(timer);
    status.remove();
    form.ariaBusy = null;
    button?.classList.remove("working");
  };
}
