// Choosing many tools: in the catalog, across its searches and pages, and among a server's.

import { all, element, on } from "./dom.js";

const MEMORY = "selection:";

export function forgetSelections() {
  for (const key of Object.keys(sessionStorage)) if (key.startsWith(MEMORY)) sessionStorage.removeItem(key);
}

class ToolSelection extends HTMLElement {
  /** Holds a field for each selected tool that is not on this page. */
  #elsewhere = element("div", { hidden: true });
  /** @type {Set<string>} */
  #ids = new Set();

  /** @returns {HTMLInputElement[]} */
  get #boxes() {
    return all(this, "[name=tool][type=checkbox]");
  }

  connectedCallback() {
    this.#ids = new Set(sessionStorage.getItem(MEMORY + this.dataset.memory)?.match(/\S+/g));
    this.append(this.#elsewhere);
    this.addEventListener("change", ({ target }) => {
      if (!(target instanceof HTMLInputElement)) return;
      for (const { value } of target.name ? [target] : this.#boxes) this.#ids[target.checked ? "add" : "delete"](value);
      this.#show();
    });
    all(this, "[data-clear]")[0].addEventListener("click", () => {
      this.#ids.clear();
      this.#show();
    });
    this.#show();
  }

  #show() {
    const [ids, boxes] = [this.#ids, this.#boxes];
    sessionStorage.setItem(MEMORY + this.dataset.memory, [...ids].join(" "));
    for (const box of boxes) box.checked = ids.has(box.value);
    const here = new Set(boxes.filter((box) => box.checked).map((box) => box.value));
    const unseen = [...ids].filter((id) => !here.has(id));
    this.#elsewhere.replaceChildren(...unseen.map((value) => element("input", { type: "hidden", name: "tool", value })));

    const more = unseen.length ? `, ${unseen.length} on other pages` : "";
    all(this, "[data-selected]")[0].textContent = ids.size ? ` · ${ids.size} selected${more}` : "";
    all(this, "[data-clear]")[0].hidden = !ids.size;
    all(this, "[data-needs-selection]")[0].toggleAttribute("disabled", !ids.size);
    const checked = here.size === boxes.length;
    Object.assign(all(this, "[data-whole-page]")[0], { checked, indeterminate: !checked && here.size > 0 });
  }
}
customElements.define("tool-selection", ToolSelection);

/** @type {(control: HTMLElement) => HTMLElement[]} */
const choicesBeside = (control) => all(control.closest(".checklist") ?? control, ".check");

on("input", "[data-narrow]", (/** @type {HTMLInputElement} */ search) => {
  const sought = search.value.trim().toLowerCase();
  for (const choice of choicesBeside(search)) choice.hidden = !choice.textContent.toLowerCase().includes(sought);
});

on("keydown", "[data-narrow]", (_, event) => {
  if (event instanceof KeyboardEvent && event.key === "Enter") event.preventDefault();
});

// A button ticks only tools that the search shows, and unticks any. So None, then All, is just those shown.
on("click", "[data-choose]", (button) => {
  for (const choice of choicesBeside(button)) {
    const box = choice.querySelector("input");
    if (box) box.checked = ["all", box.dataset.effect].includes(button.dataset.choose) && (box.checked || !choice.hidden);
  }
  button.dispatchEvent(new Event("input", { bubbles: true }));
});

on("input", ".checklist", (list) => {
  const chosen = all(list, ".check:has(:checked)");
  const unseen = chosen.filter((choice) => choice.hidden).length;
  const told = `${chosen.length} chosen${unseen ? `, of which the search hides ${unseen}` : ""}`;
  for (const status of all(list, "[role=status]")) status.textContent = told;
});
