// The screens that show one answer: its advice and tables, its figures, and what to take away.

import { button, el, fill, section } from "./dom.js";
import { editData } from "./edits.js";
import { message } from "./form.js";
import { HeatMaps } from "./heatmap.js";
import * as server from "./server.js";
import { standingsTable } from "./standings.js";
import { filesOf, questionOf, set, state } from "./store.js";

const heatMaps = new HeatMaps("maps", { onedit: editCell });
const openTables = new Set(["Notes"]);

function editCell(cell) {
  editData(
    (work) => ({ task: "edit_cell", ...questionOf(work), ...cell }),
    (error) =>
      fill(heatMaps.readout.querySelector(".mark") ?? heatMaps.readout, message(error.message)),
  );
}

export function answerScreen(answer, look) {
  const [headline, ...rest] = answer.advice;
  const paragraphs = rest.map((paragraph) => el("p", {}, message(paragraph)));
  // Few words come before the standings, so that these stay in sight while the limits change.
  const later = answer.standings ? paragraphs.splice(2) : [];
  const isFirstOpen = !answer.standings;
  return [
    el(
      "section.advice",
      {},
      el("h1", { id: "headline" }, message(headline)),
      paragraphs,
      look.summary &&
        el(
          "p.source",
          {},
          `${look.summary} `,
          button("See how it was read", () => set({ screen: "data" }), { className: "link" }),
        ),
    ),
    answer.standings && section("Who is ahead", standingsTable(answer.standings, answer.binding)),
    later.length > 0 && section("What that means", el("div.prose", {}, later)),
    isFirstOpen && answer.tables.slice(0, 1).map((one) => section(one.title, table(one))),
    section(
      answer.hp ? "The value at each pair of hit points" : "Matchups",
      heatMaps.show(answer.maps),
    ),
    answer.tables.slice(isFirstOpen ? 1 : 0).map((one) => folded(one.title, () => table(one))),
    answer.notes.length > 0 && folded("Notes", () => notes(answer.notes)),
  ];
}

/** A section whose content is made when it is opened, since most stay shut. */
function folded(title, content) {
  const body = el("div", {}, openTables.has(title) && content());
  const ontoggle = ({ target }) => {
    openTables[target.open ? "add" : "delete"](title);
    if (target.open && !body.hasChildNodes()) fill(body, content());
  };
  const summary = el("summary", { id: `fold-${title}` }, title);
  return el("details.card", { open: openTables.has(title), ontoggle }, summary, body);
}

export const notes = (all) =>
  el(
    "ul.notes",
    {},
    all.map((note) => el("li", {}, message(note))),
  );

export function table({ caption, headings, areNumbers, lines }) {
  const cells = (tag, texts) =>
    texts.map((text, k) => el(areNumbers[k] ? `${tag}.number` : tag, {}, text));
  return [
    caption && el("p.help", {}, caption),
    el(
      "div.scrolls.tall",
      { tabIndex: 0 },
      el(
        "table",
        {},
        el("thead", {}, el("tr", {}, cells("th", headings))),
        el(
          "tbody",
          {},
          lines.map((line) => el("tr", {}, cells("td", line))),
        ),
      ),
    ),
  ];
}

export function figuresScreen({ figures }) {
  return figures.map(({ heading, caption, pictures }) =>
    section(
      heading,
      el("p.help", {}, caption),
      el(
        "div.pictures",
        {},
        pictures.map(({ address, description, width }) =>
          el("img", { src: address, alt: description, width }),
        ),
      ),
    ),
  );
}

export function download(file) {
  el("a", { href: server.addressOf(file), download: file.name }).click();
}

export function takeAwayScreen({ files, command, python }) {
  const problem = el("p.mark", { role: "alert" });
  const fetching =
    (suffix) =>
    async ({ currentTarget }) => {
      currentTarget.ariaBusy = "true";
      const request = { task: "export", ...questionOf(state.work), suffix };
      const reply = await server.ask(`export${suffix}`, request);
      currentTarget.ariaBusy = null;
      fill(problem, reply.error && message(reply.error.message));
      if (reply.value) download(reply.value.file);
    };
  return [
    section(
      "Files",
      el(
        "div.tiles",
        {},
        Object.entries(files).map(([suffix, purpose]) =>
          button([el("strong", {}, purpose), el("span.help", {}, suffix)], fetching(suffix), {
            id: `take${suffix.replace(".", "-")}`,
          }),
        ),
      ),
      problem,
    ),
    section(
      "The same answer, without this page",
      el(
        "p",
        {},
        "Run either one in a folder that has ",
        filesOf(state.work).map((file, k) => [
          k > 0 && " and ",
          button(file.name, () => download(file), { className: "link input", title: "Download" }),
        ]),
        ".",
      ),
      copyable("Command", command),
      copyable("Python", python),
    ),
  ];
}

function copyable(title, text) {
  const copy = async ({ currentTarget }) => {
    await navigator.clipboard.writeText(text);
    currentTarget.textContent = "Copied";
  };
  const copying = { className: "quiet", ariaLabel: `Copy the ${title}` };
  return [
    el("div.heading", {}, el("h3", {}, title), button("Copy", copy, copying)),
    el("pre", { id: title.toLowerCase(), tabIndex: 0 }, text),
  ];
}
