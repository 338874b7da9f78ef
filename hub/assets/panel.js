// The panel's script. Every page works without it; it makes them quicker, and keeps what was typed.

import { all, on } from "./dom.js";
import "./live.js";
import "./playground.js";
import "./rows.js";
import "./selection.js";
import "./submit.js";

// A double click is one click, since its first half may have put another row's button under the pointer.
// The style sheet guards a new page in the same way, before this script runs.
addEventListener(
  "click",
  (event) => {
    const isAct = event.target instanceof Element && event.target.closest("button:not([type=button]), .remove");
    if (event.detail < 2 || !isAct) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);

on("click", "[data-copy]", async (button) => {
  const text = button.closest("figure")?.querySelector("pre");
  if (!text) return;
  try {
    await navigator.clipboard.writeText(text.textContent);
    button.textContent = "Copied";
  } catch {
    // A page on plain http has no clipboard.
    getSelection()?.selectAllChildren(text);
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), 2000);
});

on("change", "[data-most-bytes]", (/** @type {HTMLInputElement} */ input) => {
  const most = Number(input.dataset.mostBytes);
  const isTooLarge = (input.files?.[0]?.size ?? 0) > most;
  input.setCustomValidity(isTooLarge ? `The file is larger than ${most / 2 ** 20} MiB.` : "");
  input.reportValidity();
});

// Back and Forward always ask the hub, so they show neither a key nor what is no longer so.
addEventListener("pagehide", () => all(document, "[data-once]").forEach((key) => key.remove()));
addEventListener("pageshow", (event) => event.persisted && location.reload());
addEventListener("popstate", () => location.hash || location.reload());
