// The diagram, with the chosen case's path lit and its mocks and problems marked.

import { byId, h } from "./dom.js";
import { openNode } from "./steps.js";
import { chosenCase, chosenItem, chosenRun, nodeOf, store } from "./store.js";

/** A diagram is first shown no smaller than this, so that its names can be read. */
const LEGIBLE = 0.55;
const ZOOM_STEP = 1.25;
/** A diagram so many times wider than it is high goes above the case, not beside it. */
const BROAD = 1.3;

const canvas = byId("canvas");

/** @type {{source?: string | null, svg?: SVGSVGElement, scale: number, key?: string}} */
const drawn = { scale: 1 };

/** @param {number} scale */
function zoom(scale) {
  if (!drawn.svg) return;
  const { width, height } = drawn.svg.viewBox.baseVal;
  drawn.scale = scale;
  drawn.svg.setAttribute("width", String(width * scale));
  drawn.svg.setAttribute("height", String(height * scale));
}

function fittingScale() {
  const { width = 1, height = 1 } = drawn.svg?.viewBox.baseVal ?? {};
  return Math.min((canvas.offsetWidth - 16) / width, (canvas.offsetHeight - 16) / height, 1.1);
}

/** @param {string | null} source SVG from the server, in which users' text is escaped. */
function load(source) {
  const root = source && new DOMParser().parseFromString(source, "text/html").querySelector("svg");
  Object.assign(drawn, { source, svg: root || undefined, key: undefined });
  canvas.replaceChildren(root || h("p.muted", {}, "This workflow is too large to draw."));
  const { width = 0, height = 0 } = drawn.svg?.viewBox.baseVal ?? {};
  document.querySelector("main")?.classList.toggle("broad", width > BROAD * height && width > 900);
  zoom(Math.max(fittingScale(), LEGIBLE));
}

/**
 * @param {SVGElement} node
 * @param {string} sign None if it is empty.
 */
function setBadge(node, sign) {
  node.querySelector(".badge")?.remove();
  if (!sign) return;
  const [badge, circle, text] = ["g", "circle", "text"].map((name) =>
    document.createElementNS(node.namespaceURI, name),
  );
  badge.setAttribute("class", "badge");
  badge.setAttribute("transform", `translate(${node.dataset.corner})`);
  circle.setAttribute("r", "10");
  text.textContent = sign;
  badge.append(circle, text);
  node.append(badge);
}

/**
 * Scrolls to the middle of the run or, if it does not fit, to its first problem or its start.
 * @param {SVGSVGElement} svg
 */
function reveal(svg) {
  const problem = svg.querySelector(".node.conflict");
  const boxes = [...svg.querySelectorAll(".node.lit, .node.conflict")].map((node) => node.getBoundingClientRect());
  if (!boxes.length) return;
  const view = canvas.getBoundingClientRect();
  /** @type {(near: "left" | "top", far: "right" | "bottom") => number} */
  const shift = (near, far) => {
    const [least, most] = [Math.min(...boxes.map((box) => box[near])), Math.max(...boxes.map((box) => box[far]))];
    if (most - least < view[far] - view[near]) return (least + most - view[near] - view[far]) / 2;
    const box = problem?.getBoundingClientRect() ?? boxes[0];
    return (box[near] + box[far] - view[near] - view[far]) / 2;
  };
  canvas.scrollBy(shift("left", "right"), shift("top", "bottom"));
}

export function drawDiagram() {
  if (store.outline && store.outline.diagram !== drawn.source) load(store.outline.diagram);
  const [svg, run] = [drawn.svg, chosenRun()];
  if (!svg || (chosenCase() && !run)) return;
  const visited = new Set(run?.trace.map((visit) => visit.node));
  const edges = new Set(run?.edges.map(String));
  const troubled = new Set([
    ...(run?.problems.map(nodeOf) ?? []),
    ...(chosenItem()?.requirement?.conflicts?.map((it) => it.node) ?? []),
  ]);
  const mocks = chosenCase()?.mocks ?? {};
  svg.classList.toggle("running", Boolean(run));
  for (const node of /** @type {NodeListOf<SVGElement>} */ (svg.querySelectorAll(".node"))) {
    const id = node.dataset.node ?? "";
    const isMocked = Object.hasOwn(mocks, id) && !mocks[id]?.actual;
    node.classList.toggle("lit", visited.has(id));
    node.classList.toggle("mocked", isMocked);
    node.classList.toggle("conflict", troubled.has(id));
    node.classList.toggle("open", store.openNodes.has(id));
    setBadge(node, troubled.has(id) ? "!" : isMocked ? "M" : "");
  }
  for (const arrow of /** @type {NodeListOf<SVGElement>} */ (svg.querySelectorAll(".arrow"))) {
    arrow.classList.toggle(
      "lit",
      (arrow.dataset.edges ?? "").split(" ").some((edge) => edges.has(edge)),
    );
  }
  if (drawn.key !== store.chosen) reveal(svg);
  drawn.key = store.chosen;
}

/** @param {boolean} isOn Whether the diagram takes the case's room too. */
function enlarge(isOn) {
  if (byId("enlarge").ariaPressed === String(isOn)) return;
  Object.assign(byId("enlarge"), { ariaPressed: String(isOn), textContent: isOn ? "Back to the case" : "Enlarge" });
  document.querySelector("main")?.classList.toggle("enlarged", isOn);
  zoom(Math.max(fittingScale(), LEGIBLE));
}

export function listenToDiagram() {
  canvas.onclick = ({ target }) => {
    const id = target instanceof Element ? target.closest(".node")?.getAttribute("data-node") : undefined;
    if (!id || !chosenRun()) return;
    enlarge(false);
    openNode(id);
  };
  canvas.onpointermove = ({ buttons, pointerType, movementX, movementY }) => {
    if (buttons === 1 && pointerType === "mouse") canvas.scrollBy(-movementX, -movementY);
  };
  byId("enlarge").onclick = () => enlarge(byId("enlarge").ariaPressed !== "true");
  byId("zoom-in").onclick = () => zoom(drawn.scale * ZOOM_STEP);
  byId("zoom-out").onclick = () => zoom(drawn.scale / ZOOM_STEP);
  byId("zoom-fit").onclick = () => zoom(fittingScale());
}
