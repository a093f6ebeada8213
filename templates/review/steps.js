// The run node by node: what each received and returned, and its mock.

import { edit, rerun } from "./actions.js";
import { isObject } from "./api.js";
import { NODE_STATE } from "./criteria.js";
import { button, h, section, sentence, spaced, switcher, tag } from "./dom.js";
import { TEXT, asText, field, fields, oneOf } from "./form.js";
import { nameOf, nodeOf, redraw, store, valueAt } from "./store.js";

/** @import { Child, Inspection, Json, Mockable, Place, Visit } from "./types.js" */

/** Of a node in a loop, only so many visits are shown. */
const SHOWN_VISITS = 10;

/** @param {string} id */
export function openNode(id) {
  store.asYaml = false;
  store.openNodes.add(id);
  redraw();
  document
    .querySelector(`.step[data-key="${CSS.escape(id)}"]`)
    ?.scrollIntoView({ block: "nearest", behavior: "smooth" });
}

/** @param {Inspection} run */
export function steps(run) {
  const visits = Map.groupBy(run.trace, (visit) => visit.node);
  const named = [
    ...Object.keys(valueAt(["mocks"]) ?? {}),
    ...run.problems.flatMap((it) => nodeOf(it) ?? []),
    ...store.openNodes,
  ];
  const ids = [...new Set([...visits.keys(), ...named])];
  const lacksMock = run.problems.some(
    ({ at = [] }) => at[0] === "mocks" && at.length === 2 && valueAt(at) === undefined,
  );
  return section(
    "The run, node by node",
    h(
      "div.steps",
      {},
      ids.map((id) => step(id, visits.get(id) ?? [], run)),
    ),
    lacksMock &&
      h(
        "div.row",
        {},
        button("Fill in the missing mocks", () => rerun({ fill: true })),
      ),
    run.status && ending(run),
  );
}

/** @param {Inspection} run */
function ending({ status, output, failure }) {
  const cause = failure && [failure.error, failure.message].filter(Boolean).map(asText).join(": ");
  return h(
    "div.stack.tight",
    {},
    h(
      "p",
      {},
      "The run ends ",
      tag(status ?? ""),
      failure?.node && ` at ${nameOf(failure.node)}`,
      cause && ` (${cause})`,
    ),
    output !== null && gist(output) && h("div.data", {}, data("Output", output)),
  );
}

/**
 * A value on one line.
 * @param {Json} value
 */
function gist(value) {
  if (value === undefined || value === null) return "";
  return isObject(value)
    ? Object.entries(value)
        .map(([key, part]) => `${key}: ${asText(part)}`)
        .join(", ")
    : asText(value);
}

/**
 * @param {string} label
 * @param {Json} value
 */
const data = (label, value) =>
  value !== undefined && h("div", {}, h("p.muted.small", {}, label), h("pre", {}, JSON.stringify(value, null, 2)));

/**
 * @param {string} id
 * @param {Visit[]} visits
 * @param {Inspection} run
 */
function step(id, visits, run) {
  const [mock, last] = [valueAt(["mocks", id]), visits.at(-1)];
  const problems = run.problems.filter((problem) => nodeOf(problem) === id);
  const isOpen = store.openNodes.has(id);
  const isBroken = run.result === "error" && problems.length > 0;
  const toggle = () => {
    if (!store.openNodes.delete(id)) store.openNodes.add(id);
    redraw();
  };
  const isShownInForm = (/** @type {string[]} */ at) =>
    isOpen && at[0] === "mocks" && at.length > 3 && at[2] === "output";
  return h(
    "div.step",
    { "data-key": id, class: problems.length > 0 && "troubled" },
    h(
      "button",
      { onclick: toggle, "aria-expanded": isOpen },
      h("span", {}, nameOf(id), visits.length > 1 && h("span.count", {}, `×${visits.length}`)),
      h("span.gist.grow", {}, gist(last?.output)),
      mock !== undefined && tag("mocked", mock?.actual ? "actual" : "mock"),
      isBroken ? tag("error") : last ? tag(last.status) : tag("skipped", "not reached"),
    ),
    problems
      .filter(({ at = [] }) => !isShownInForm(at))
      .map(({ message }) => h("p.problem", {}, sentence(message.replace(`${id}: `, "")))),
    isOpen && inside(id, visits),
  );
}

/**
 * @param {string} id
 * @param {Visit[]} visits
 */
function inside(id, visits) {
  const node = store.nodes.get(id);
  const nth = (/** @type {number} */ at) => (visits.length > 1 ? `, visit ${at + 1}` : "");
  const remove = () => edit(["mocks", id], undefined);
  return h(
    "div.inside.stack",
    {},
    h(
      "p.muted.small",
      {},
      node ? [spaced(node.kind), id, node.description].filter(Boolean).join(" · ") : "The workflow has no such node.",
    ),
    visits.slice(0, SHOWN_VISITS).map(({ input, output }, at) => {
      const parts = [data(`Received${nth(at)}`, input), data(`Returned${nth(at)}`, output)];
      return parts.some(Boolean) && h("div.data", {}, parts);
    }),
    node?.mock
      ? mockEditor(id, node.mock, visits)
      : valueAt(["mocks", id]) !== undefined && h("div.row", {}, button("Remove its mock", remove)),
    field("expected outcome", ["expect", "nodes", id], NODE_STATE),
  );
}

/**
 * What the node gave when it last ran, or else what another case mocks it with.
 * @param {string} id
 * @param {Mockable} mockable
 * @param {Visit[]} visits
 */
function prefilled(id, mockable, visits) {
  if (mockable.gives === "duration") return { duration: visits.at(-1)?.input?.duration ?? "PT1H" };
  const output = visits.at(-1)?.output;
  if (!mockable.required && output !== undefined) return { output };
  const others = [...store.items.suite, ...store.items.drafts].filter((item) => item.state !== "error");
  return store.replies.get(id) ?? others.find((item) => item.case?.mocks?.[id])?.case?.mocks?.[id] ?? mockable.blank;
}

/**
 * @param {string} id
 * @param {Mockable} mockable
 * @param {Visit[]} visits
 */
function mockEditor(id, mockable, visits) {
  const place = ["mocks", id];
  const mock = valueAt(place);
  const mode = mock === undefined ? "none" : mock?.actual ? "actual" : "mock";
  /** @type {[string, string][]} */
  const modes = [["none", mockable.required ? "No mock" : "Computed"]];
  if (mockable.gives !== "nothing") modes.unshift(["mock", "Mock"]);
  if (mockable.can_be_actual) modes.push(["actual", "Actual"]);
  const setMode = (/** @type {string} */ chosen) =>
    chosen !== mode && edit(place, { mock: prefilled(id, mockable, visits), actual: { actual: true } }[chosen]);
  const calls = Array.isArray(mock) ? mock : [mock];
  const addCall = () => edit(place, [...calls, calls.at(-1) ?? mockable.blank]);
  return h(
    "div.stack",
    { "data-key": "mock" },
    h(
      "div.row",
      {},
      switcher(mode, modes, setMode),
      mode === "mock" && button("Another reply for the next call", addCall, { look: "link" }),
    ),
    mode === "actual" &&
      mockable.gives !== "nothing" &&
      h("p.muted.small", {}, sentence("It runs for real only under `everypath run --live`.")),
    mode === "mock" && !Array.isArray(mock) && reply(place, mockable),
    Array.isArray(mock) &&
      mock.map((_, at) => {
        const remove = () => edit(place, mock.length === 2 ? mock[1 - at] : mock.toSpliced(at, 1));
        const heading = h("div.row", {}, h("b", {}, `Call ${at + 1}`), button("Remove", remove, { look: "link" }));
        return h("div.nested.stack", {}, heading, reply([...place, at], mockable));
      }),
  );
}

/**
 * @param {Place} place
 * @param {Mockable} mockable
 * @returns {Child[]}
 */
function reply(place, { gives, statuses, users, events, output }) {
  if (gives === "duration")
    return [field("duration", [...place, "duration"], { control: "text", hint: "such as PT2H or P3D" })];
  const mock = valueAt(place) ?? {};
  const fails = mock.status === "failed";
  const status = { ...oneOf(statuses), hint: statuses.includes("success") ? "success" : "" };
  return [
    field("status", [...place, "status"], status),
    users.length > 0 && field("by", [...place, "by"], oneOf(users)),
    events.length > 0 && field("event", [...place, "event"], oneOf(events)),
    ...["error", "message"].map((key) => (fails || mock[key] !== undefined) && field(key, [...place, key], TEXT)),
    (!fails || mock.output !== undefined) && fields("output", [...place, "output"], output),
  ];
}
