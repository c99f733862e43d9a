// Scenarios that were kept, and two of them side by side.

import { table } from "./answer.js";
import { button, el, section, select, textBox } from "./dom.js";
import { message } from "./form.js";
import { HeatMaps } from "./heatmap.js";
import { change, fieldOf, formOf, jobOf, same, set, state } from "./store.js";

const TODAY = -1; // In `state.compared`, the work as it stands.
// By name, so that a matchup has the same place in both.
const heatMaps = ["left", "right"].map((id) => new HeatMaps(id, { order: "name" }));

export const isKept = () => state.scenarios.some((one) => same(one.work, state.work));

export function keepScenario() {
  let number = state.scenarios.length + 1;
  while (state.scenarios.some((one) => one.name === `Scenario ${number}`)) number += 1;
  const name = `Scenario ${number}`;
  set({ scenarios: [...state.scenarios, { name, work: state.work }], compared: [] });
}

function scenarioAt(place) {
  return state.scenarios[place] ?? { name: "As it stands", work: state.work };
}

/** The two that were chosen. At first these are the last two that differ. */
function comparedPlaces() {
  if (state.compared.length) return state.compared;
  const last = state.scenarios.length - 1;
  return isKept() && last > 0 ? [last - 1, last] : [last, TODAY];
}

export const comparedWorks = () => comparedPlaces().map((place) => scenarioAt(place).work);

/** `replies` are the server's for the two that are compared. */
export function scenariosScreen(replies) {
  if (!state.scenarios.length) {
    return section(
      "No scenario is kept yet",
      el("p", {}, "Choose “Keep scenario”, change something, and compare the two here."),
    );
  }
  const places = comparedPlaces();
  return [
    el(
      "div.pair",
      {},
      replies.map((reply, side) => column(reply, places, side)),
    ),
    differences(
      replies.map((reply) => reply.value?.standings),
      places.map(scenarioAt),
    ),
    el(
      "div.pair",
      {},
      replies.map(
        (reply, side) =>
          reply.value &&
          section(scenarioAt(places[side]).name, heatMaps[side].show(reply.value.maps.slice(-1))),
      ),
    ),
    section("Kept scenarios", state.scenarios.map(keptLine)),
  ];
}

function column(reply, places, side) {
  const choices = [...state.scenarios.keys(), TODAY].map((k) => [String(k), scenarioAt(k).name]);
  const choose = (place) => set({ compared: places.with(side, Number(place)) });
  const { work } = scenarioAt(places[side]);
  const [headline, ...more] = reply.value?.advice ?? [reply.error.message];
  return section(
    null,
    select(choices, String(places[side]), choose, {
      id: `compared-${side}`,
      ariaLabel: side ? "The second scenario" : "The first scenario",
    }),
    el(
      "p.chips",
      {},
      settingsOf(work).map((text) => el("span.pill", {}, text)),
    ),
    el("h2", {}, plain(headline)),
    more.slice(0, 3).map((paragraph) => el("p", {}, plain(paragraph))),
  );
}

// Its buttons would change the work as it stands, and not the scenario.
const plain = (parts) => message(parts.map((part) => part.text ?? part));

function settingsOf(work) {
  const inWords = (uses) => uses.map((words) => words.map((x) => x.name ?? x).join(" ")).join("; ");
  const options = Object.entries(formOf(work)).map(([key, uses]) => {
    const label = fieldOf(key, work)?.label ?? key;
    if (Array.isArray(uses)) return `${label}: ${inWords(uses)}`;
    return uses ? label : `${label}: no`;
  });
  return [work.file.name, jobOf(work).title, ...options];
}

function differences(both, scenarios) {
  if (!both.every(Boolean)) return null;
  const lead = (name) => both[0].leads[0][both[0].names.indexOf(name)] ?? 0;
  const names = [...new Set(both.flatMap((one) => one.names))].sort((a, b) => lead(b) - lead(a));
  const columns = ["before", "after", "settings", "remarks"].flatMap((key) => {
    const pair = both
      .map(
        (one, side) =>
          one[key] && {
            heading: `${one[key].heading}, ${scenarios[side].name}`,
            isNumber: key !== "remarks",
            texts: names.map((name) => one[key].texts[one.names.indexOf(name)] ?? ""),
          },
      )
      .filter(Boolean);
    const isShared = pair.length === 2 && same(pair[0].texts, pair[1].texts);
    return isShared ? [{ ...pair[0], heading: both[0][key].heading }] : pair;
  });
  return section(
    "Strategy by strategy",
    table({
      headings: ["Strategy", ...columns.map((one) => one.heading)],
      areNumbers: [false, ...columns.map((one) => one.isNumber)],
      lines: names.map((name, k) => [name, ...columns.map((one) => one.texts[k])]),
    }),
  );
}

function keptLine(scenario, place) {
  const rename = (name) => set({ scenarios: state.scenarios.with(place, { ...scenario, name }) });
  const remove = () => {
    // It becomes the step before this one, so that Undo brings it back.
    const past = [...state.past, scenario.work];
    set({ scenarios: state.scenarios.toSpliced(place, 1), compared: [], past });
  };
  return el(
    "div.tools",
    {},
    textBox(scenario.name, rename, { id: `scenario-${place}`, ariaLabel: "The scenario's name" }),
    button("Go back to it", () => change(scenario.work, null, { screen: "answer" }), {
      id: `restore-${place}`,
    }),
    button("Remove", remove, { className: "quiet" }),
  );
}
