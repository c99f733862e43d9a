// Who is too strong or too weak, as a table with bars, in which each strategy can be locked.

import { button, el, textBox } from "./dom.js";
import { fieldOf, formOf, setOption, state } from "./store.js";

const LOCK = "lock"; // The option, whose uses are NAME or NAME=AT.
const NUMBER = String.raw` *[+\-]?(\d+\.?\d*|\.\d+)([eE][+\-]?\d+)?%? *`;
let search = "";

const locks = () => formOf(state.work)[LOCK] ?? [];
const isLockOn =
  (name) =>
  ([word]) =>
    word.replace(/=[^=]*$/, "").trim() === name;
// The last = is taken to end the name.
const lockOn = (name, at = "") => [at || name.includes("=") ? `${name}=${at}` : name];

/** Lock a strategy as it is today, or at a value. With null, free it. */
function setLock(name, at) {
  const others = locks().filter((use) => !isLockOn(name)(use) && use[0] !== "");
  const own = at === null ? [] : [lockOn(name, at)];
  setOption(LOCK, [...others, ...own], others.length);
}

export function standingsTable(standings, binding) {
  const { names, leads, intervals, before, after, remarks, settings } = standings;
  const lockNames = fieldOf(LOCK) && standings.lockNames;
  const reach = Math.max(1e-12, ...[leads, intervals ?? []].flat(2).map(Math.abs));
  const order = [...names.keys()].sort((a, b) => leads[0][b] - leads[0][a]);
  const lines = order.map((k) =>
    el(
      "tr",
      { "data-name": names[k] },
      el("th", { scope: "row" }, names[k]),
      el("td", {}, el(`span.remark.${toneOf(remarks.texts[k])}`, {}, remarks.texts[k])),
      el("td.number", {}, before.texts[k]),
      el("td.wide", {}, bar(leads[0][k], leads[1][k], intervals?.[k], reach)),
      el("td.number", {}, after.texts[k]),
      lockNames && lockCells(lockNames[k], names[k], settings, k, binding),
    ),
  );
  const filter = () => {
    const wanted = search.toLowerCase();
    for (const line of lines) line.hidden = !line.dataset.name.toLowerCase().includes(wanted);
  };
  const oninput = ({ target }) => {
    search = target.value;
    filter();
  };
  const isLong = names.length > 20;
  if (isLong) filter();
  const head = el(
    "tr",
    {},
    el("th", {}, "Strategy"),
    el("th", {}, remarks.heading),
    el("th.number", {}, before.heading),
    el("th.wide.axis", {}, el("span", {}, "← too weak"), el("span", {}, "too strong →")),
    el("th.number", {}, after.heading),
    lockNames && [settings && el("th.number", {}, settings.heading), el("th", {}, "Lock")],
  );
  const finding = { type: "search", id: "find", placeholder: "Find", ariaLabel: "Find a strategy" };
  return [
    el(
      "div.tools",
      {},
      isLong && el("input", { ...finding, value: search, oninput }),
      lockNames && lockButtons(lockNames),
      el("span.key", {}, legend(Boolean(intervals))),
    ),
    el(
      "div.scrolls.tall",
      { id: "standings" },
      el("table.standings", {}, el("thead", {}, head), el("tbody", {}, lines)),
    ),
  ];
}

const toneOf = (remark) => ({ nerf: "strong", buff: "weak" })[remark.split(" ")[0]] ?? "";

function legend(hasIntervals) {
  return [
    el("span.swatch"),
    "today",
    hasIntervals && [el("span.swatch.interval"), "what the games allow"],
    el("span.swatch.after"),
    "with the patch",
  ];
}

function bar(before, after, interval, reach) {
  const at = (lead) => 50 + (48 * lead) / reach;
  const span = (a, b) => ({ left: `${at(Math.min(a, b))}%`, width: `${Math.abs(at(a) - at(b))}%` });
  return el(
    "div.bar",
    { ariaHidden: "true" },
    el(`span.lead.${before > 0 ? "strong" : "weak"}`, { style: span(0, before) }),
    interval && el("span.interval", { style: span(...interval) }),
    el("span.after", { style: { left: `${at(after)}%` } }),
  );
}

function lockButtons(lockNames) {
  const lockRest = () => {
    const rest = lockNames.filter((name) => !locks().some(isLockOn(name)));
    setOption(LOCK, [...locks(), ...rest.map((name) => lockOn(name))]);
  };
  return [
    button("Lock all", lockRest, { id: "lock-all", title: "Then only what you type changes." }),
    button("Free all", () => setOption(LOCK, null), { id: "free-all", disabled: !locks().length }),
  ];
}

function lockCells(lockName, name, settings, k, binding) {
  const use = locks().findIndex(isLockOn(lockName));
  const typed = use < 0 ? "" : (locks()[use][0].match(/=([^=]*)$/)?.[1] ?? "");
  const binds = binding.some((one) => one.key === LOCK && one.use === use);
  const send = (text) => box.reportValidity() && setLock(lockName, text.trim() || null);
  const box =
    settings &&
    textBox(typed, send, {
      pattern: NUMBER,
      title: "A number, such as 0.25",
      id: `setting-${k}`,
      placeholder: settings.texts[k],
      ariaLabel: `${settings.heading} of ${name}`,
    });
  const check = el("input", {
    type: "checkbox",
    id: `lock-${k}`,
    checked: use >= 0,
    ariaLabel: `Lock ${name}`,
    onchange: ({ target }) => setLock(lockName, target.checked ? "" : null),
  });
  return [
    box && el("td.number", {}, box),
    el("td.lock", {}, check, binds && el("span.pill.binds", {}, "binds")),
  ];
}
