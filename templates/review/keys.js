// The keyboard.

import { accept, blameWorkflow, duplicate, move, newCase, reject, save, show, undo } from "./actions.js";
import { blameDraft, generate, openDialog, redraft } from "./dialogs.js";
import { byId, h } from "./dom.js";
import { chosenRun, store } from "./store.js";

/** @type {[key: string, words: string, action: () => unknown][]} */
const KEYS = [
  ["j", "Next", () => move(1)],
  ["k", "Previous", () => move(-1)],
  ["a", "Accept the draft", accept],
  ["r", "Reject the draft", () => chosenRun() && reject()],
  ["d", "Redraft with a note", redraft],
  ["w", "Settle a conflict: the workflow is wrong", blameWorkflow],
  ["m", "Settle a conflict: the draft misread the document", blameDraft],
  ["e", "Edit; Escape leaves a field", () => byId("detail").querySelector("textarea")?.focus()],
  ["s", "Save the edits", save],
  ["u", "Undo", undo],
  ["c", "Duplicate", duplicate],
  ["n", "Write a case from blank", newCase],
  ["g", "Generate", generate],
  ["/", "Search", () => document.getElementById("search")?.focus()],
  ["1", "Drafts", () => show("drafts")],
  ["2", "Suite", () => show("suite")],
  ["3", "Requirements", () => show("requirements")],
  ["?", "This list", showKeys],
];

export function showKeys() {
  openDialog("Keys", () => [
    h(
      "div.keys",
      {},
      KEYS.flatMap(([key, words]) => [h("kbd", {}, key), h("span", {}, words)]),
    ),
  ]);
}

/** @param {KeyboardEvent} event */
export function onKey(event) {
  const target = /** @type {HTMLElement} */ (event.target);
  const hasModifier = event.ctrlKey || event.metaKey;
  if (store.dialog) {
    if (hasModifier && event.key === "Enter")
      /** @type {HTMLElement | null} */ (byId("dialog").querySelector(".primary"))?.click();
  } else if (target.matches("input, textarea, select")) {
    if (event.key === "Escape") target.blur();
  } else if (!hasModifier && !event.altKey) {
    const key = { ArrowDown: "j", ArrowUp: "k" }[event.key] ?? event.key;
    const [, , action] = KEYS.find(([known]) => known === key) ?? [];
    // A key that is held down moves, but decides only once.
    if (!action || (event.repeat && key !== "j" && key !== "k")) return;
    event.preventDefault();
    action();
  }
}
