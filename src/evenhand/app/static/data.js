// Bringing data, and the screen that shows how it was read.

import { notes } from "./answer.js";
import { button, byId, el, filePicker, fill, section, select, textBox } from "./dom.js";
import { editData } from "./edits.js";
import { message } from "./form.js";
import { change, jobsFor, offered, set, setOption, state, withUses } from "./store.js";

const ROLES = "roles"; // The option, whose uses are ROLE=COLUMN,COLUMN.
const ROLE_WORDS = {
  row: "First side",
  col: "Second side",
  matchup: "Both sides",
  signs: "Side, as 1 or −1",
  match: "Match",
  side: "Which side",
  ban: "Ban",
  winner: "Winner",
  loser: "Loser",
  result: "First side's result",
  their_result: "Second side's result",
  value: "Payoff or win rate",
  won: "Games won",
  lost: "Games lost",
  drawn: "Games drawn",
  games: "Games",
  picked: "Pick rate",
  row_player: "First side's player",
  col_player: "Second side's player",
  row_rating: "First side's rating",
  col_rating: "Second side's rating",
};

export function welcomeScreen(open) {
  const pasted = el("textarea", {
    id: "pasted",
    rows: 4,
    ariaLabel: "Cells from a spreadsheet",
    spellcheck: false,
    placeholder: "Or copy cells in a spreadsheet, and paste them here.",
  });
  const examples = offered.examples.map(({ name, about, credit }) =>
    button([el("strong", {}, about), el("span.help", {}, credit)], () => open.example(name), {
      id: `example-${name}`,
    }),
  );
  return el(
    "div.welcome",
    {},
    el("h1", {}, "Who is too strong, and what should change?"),
    el(
      "p",
      {},
      "Bring a matchup chart, a log of games, a table of win rates, a move table or a " +
        "sheet of stats. It stays on this computer.",
    ),
    el(
      "div.drop",
      {},
      el("p", {}, "Drop a file anywhere on this page."),
      filePicker("Choose a file", open.files, {
        id: "choose",
        className: "primary",
        multiple: true,
      }),
      el(
        "p.help",
        {},
        `CSV, Excel, JSON, Parquet or saved work, up to ${offered.mostBytes / 1e9} GB`,
      ),
    ),
    el(
      "div.paste",
      {},
      pasted,
      button("Read", () => open.text(pasted.value), { id: "read-pasted" }),
    ),
    el("h2", {}, "Or try an example"),
    el("div.tiles", {}, examples),
  );
}

/** The work that a file starts. */
export function newWork(data, file, reading = {}, options = {}) {
  const [job] = jobsFor(data);
  const form = Object.entries(options).reduce((all, one) => withUses(job, all, ...one), job.starts);
  return { data, file, reading, job: job.name, options: { [job.name]: form } };
}

export function dataScreen(look) {
  const { work } = state;
  const { sheet: chosen } = work.reading;
  const setKind = (data) => change(newWork(data, work.file, chosen && { sheet: chosen }));
  const likely = offered.kinds[look.likelyData];
  return [
    el(
      "section.advice",
      {},
      el("h1", {}, work.file.name),
      el(
        "p",
        {},
        el(
          "label",
          {},
          "This is: ",
          select(Object.entries(offered.kinds), work.data, setKind, { id: "kind" }),
        ),
      ),
      likely &&
        el(
          "p",
          {},
          "It looks like something else: ",
          button(likely, () => setKind(look.likelyData), { id: "likely", className: "choice" }),
        ),
      look.summary && el("p", { id: "summary" }, look.summary),
      !look.fault &&
        el(
          "p",
          {},
          button("See the answer", () => set({ screen: "answer" }), {
            id: "to-answer",
            className: "primary",
          }),
        ),
    ),
    look.lines.length > 0 && section(look.isWhole ? "The table" : "The first lines", sheet(look)),
    look.notes?.length > 0 && section("How it was read", notes(look.notes)),
  ];
}

/** The file's lines, with each column's role above it. A whole table can be edited. */
export function sheet(look) {
  const { lines, numbers, isWhole, header, columns, roles, fault } = structuredClone(look);
  const sizes = lines[0].map((_, j) => Math.min(Math.max(...lines.map((x) => x[j].length), 3), 30));
  const cell = (line, i, j) => {
    const text = line[j];
    if (!isWhole) return el(i === header ? "th" : "td", {}, text);
    const ariaLabel = `Line ${numbers[i]}, ${lines[header]?.[j] || `column ${j + 1}`}`;
    const send = (typed) => editTable(lines, line, () => (line[j] = typed));
    const box = textBox(text, send, { id: `cell-${i}-${j}`, ariaLabel, size: sizes[j] });
    return el(i === header ? "th" : "td", {}, box);
  };
  const lineTools = (line, i) =>
    el(
      "td.line-tools",
      {},
      button("+", () => editTable(lines, line, (at) => lines.splice(at, 0, [...line])), {
        id: `copy-${i}`,
        className: "quiet",
        ariaLabel: `Copy line ${numbers[i]}`,
        title: "Copy this line",
      }),
      button("×", () => editTable(lines, line, (at) => lines.splice(at, 1)), {
        id: `delete-${i}`,
        className: "quiet",
        ariaLabel: `Delete line ${numbers[i]}`,
        title: "Delete it",
      }),
    );
  const pickers = columns?.map((_, j) => el("td", {}, rolePicker(columns, roles, j, fault)));
  const head = pickers && el("thead", {}, el("tr", {}, el("td"), pickers));
  const body = lines.map((line, i) =>
    el(
      "tr",
      { id: `line-${numbers[i]}` },
      el("td.line-number", {}, numbers[i]),
      line.map((_, j) => cell(line, i, j)),
      isWhole && lineTools(line, i),
    ),
  );
  const hints = [
    columns && !fault && "Above each column is its role. Correct any that is wrong.",
    columns && fault && "If the columns are unclear, choose each one's role above it.",
    isWhole && "Type in a cell to change it. Your own file stays as it is.",
  ];
  return [
    el("p.help", {}, hints.filter(Boolean).join(" ")),
    el(
      "div.scrolls.tall",
      { id: "sheet", tabIndex: 0 },
      el("table.sheet", {}, head, el("tbody", {}, body)),
    ),
  ];
}

function rolePicker(columns, roles, place, fault) {
  const choose = (role) => {
    const chosen = columns.with(place, { ...columns[place], role }).filter((one) => one.role);
    const byRole = Map.groupBy(chosen, (one) => one.role);
    const uses = [...byRole].map(([key, own]) => [
      `${key}=${own.map((one) => one.name).join(",")}`,
    ]);
    columns[place].role = role; // A second correction may come before the file is read again.
    setOption(ROLES, uses);
  };
  const { name, role } = columns[place];
  // A fault's message calls the roles by their short names.
  const inWords = (one) => (fault ? `${ROLE_WORDS[one]} (${one})` : ROLE_WORDS[one]);
  const choices = [
    ["", fault ? "Role?" : "Not used"],
    ...roles.map((one) => [one, one in ROLE_WORDS ? inWords(one) : one]),
  ];
  return select(choices, role ?? "", choose, {
    id: `role-${place}`,
    className: role ? "role" : "role unused",
    ariaLabel: `The role of ${name}`,
  });
}

/** Edit the lines in place, so that a quick second edit builds on the first, and keep them. */
function editTable(lines, line, edit) {
  if (!lines.includes(line)) return; // It was just deleted.
  edit(lines.indexOf(line));
  editData(
    ({ file, reading }) => ({ task: "edit_table", file, reading, lines }),
    (error) => fill(byId("problem"), el("p", {}, message(error.message))),
  );
}

/** Mark the lines that a message on the file names. */
export function markLines(parts) {
  const text = parts.filter((part) => typeof part === "string").join("");
  for (const [, number] of text.matchAll(/\bline (\d+)/gi)) {
    const line = byId(`line-${number}`);
    line?.classList.add("faulty");
    line?.scrollIntoView({ block: "nearest" });
  }
}

/** Offer the file's names and headings in the form's boxes. */
export function suggest(look, answer) {
  const headings = look.lines[look.header] ?? [];
  const body = look.lines.slice((look.header ?? 0) + 1, 12);
  const conditions = body.flatMap((line) => headings.map((heading, j) => `${heading}=${line[j]}`));
  const lists = {
    names: answer?.standings?.lockNames ?? look.names ?? [],
    stats: look.stats ?? [],
    columns: look.columns ? headings : [],
    conditions: look.columns ? [...new Set(conditions)].slice(0, 200) : [],
  };
  for (const [id, values] of Object.entries(lists)) {
    fill(
      byId(id),
      values.map((value) => el("option", { value })),
    );
  }
}
