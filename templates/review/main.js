// Starts the page, and draws it whenever the store changes.

import { newCase, reload, show, takePulse, tell, undo, undoChange } from "./actions.js";
import { detail } from "./detail.js";
import { drawDiagram, listenToDiagram } from "./diagram.js";
import { closeDialog, generate } from "./dialogs.js";
import { button, byId, explained, h, patch, switcher } from "./dom.js";
import { onKey, showKeys } from "./keys.js";
import { list } from "./list.js";
import { changes, store } from "./store.js";

/** @import { Problem } from "./types.js" */

const PULSE_MS = { idle: 1500, busy: 250 };
const TABS = { drafts: "Drafts", suite: "Suite", requirements: "Requirements" };

const dialog = /** @type {HTMLDialogElement} */ (byId("dialog"));
const firstName = byId("top").textContent;
/** The key of the row that was last scrolled to. */
let revealed = "";

function top() {
  const isEditing = store.edits.has(store.chosen);
  const undone = isEditing ? "the last edit" : store.listing?.undo;
  return [
    h("h1", {}, store.outline?.name ?? firstName),
    switcher(
      store.tab,
      Object.entries(TABS).map(([tab, words]) => [tab, [words, h("span.count", {}, String(store.items[tab].length))]]),
      (tab) => show(tab),
    ),
    h(
      "div.tools.row",
      {},
      button("Undo", undo, {
        key: "u",
        look: "quiet",
        disabled: !undone,
        title: undone ? `Undo ${undone}` : undefined,
      }),
      button("Keys", showKeys, { key: "?", look: "quiet" }),
      h("a.button.quiet", { href: "report.html", download: true }, "Report"),
      button("New case", newCase, { key: "n" }),
      button("Generate", generate, { key: "g" }),
    ),
  ];
}

/** @param {Problem} problem */
const placed = (problem) =>
  h("p", {}, problem.file && problem.line ? `${problem.file}:${problem.line}: ` : "", explained(problem));

function banner() {
  const { broken, stale } = store;
  if (!broken.length && !stale.length) return [];
  const words = `${stale.join(" and ")} changed on disk. The results here are from before, and nothing is saved until you reload. Your edits are kept.`;
  return [
    h(
      "div.row",
      {},
      broken.length ? h("div", {}, broken.map(placed)) : words,
      button("Reload", () => reload()),
    ),
  ];
}

function toast() {
  if (!store.toast) return [];
  const { message, problems, canUndo } = store.toast;
  const words = h("div.grow", {}, message && h("p", {}, message), problems.slice(0, 6).map(placed));
  const dismiss = problems.length > 0 && button("Dismiss", () => tell(""), { look: "link" });
  return [h("div.row", {}, words, canUndo && button("Undo", undoChange, { look: "link" }), dismiss)];
}

function draw() {
  const parts = { top: top(), banner: banner(), list: list(), detail: detail(), toast: toast() };
  for (const [id, children] of Object.entries(parts)) {
    if (children) patch(byId(id), children);
  }
  drawDiagram();
  patch(dialog, [store.dialog && h("div.stack", {}, store.dialog())]);
  if (store.dialog && !dialog.open) dialog.showModal();
  if (!store.dialog) dialog.close();
  if (revealed !== store.chosen)
    document.querySelector(".entry[aria-current=true]")?.scrollIntoView({ block: "nearest" });
  revealed = store.chosen;
  document.body.ariaBusy = String(store.isBusy);
}

async function keepWatch() {
  for (let waited = 0; ; waited += PULSE_MS.busy) {
    await new Promise((wake) => setTimeout(wake, PULSE_MS.busy));
    if (store.isBusy || waited % PULSE_MS.idle === 0) await takePulse();
  }
}

changes.addEventListener("change", draw);
dialog.addEventListener("close", () => dialog.open || closeDialog());
document.addEventListener("keydown", onKey);
window.addEventListener("beforeunload", (event) => {
  if (
    Object.values(store.items)
      .flat()
      .some((item) => store.edits.has(item.key))
  )
    event.preventDefault();
});
listenToDiagram();
await reload();
keepWatch();
