// A job's form, built from its options, and the messages that point into it.

import { button, byId, el, filePicker, fill, select } from "./dom.js";
import * as server from "./server.js";
import {
  fieldOf,
  filesOf,
  formOf,
  isReading,
  jobOf,
  same,
  set,
  setOption,
  state,
} from "./store.js";

const TYPING_MS = 350;
const SLIDER_STEPS = 40;
const NUMBER = /^(-?\d*\.?\d+)(%?)$/;
// The statements' words are terse, as a command's help is. An option's keyword goes before them.
const PLACEHOLDERS = {
  within: "such as 5%",
  formula: "formula",
  "LO,HI[,STEP]": "50%,200%",
  "A,B": "two columns",
  "A,B,...": "columns, with commas",
  "ROLE=A,B,...": "role=column",
  "A1:D9": "such as A1:D9",
  CHAR: "character",
  MAX: "such as 10",
  TO_WIN: "number",
  LO: "lowest",
  HI: "highest",
  NAME: "name",
  A: "first",
  B: "second",
  ROW: "row",
  COL: "column",
  H1: "row fighter",
  H2: "column fighter",
  "NAME[=AT]": "name, or name=value",
};
const LISTS = {
  NAME: "names",
  A: "names",
  B: "names",
  ROW: "names",
  COL: "names",
  "NAME[=AT]": "names",
  STAT: "stats",
  COLUMN: "columns",
  "COLUMN=VALUE": "conditions",
};
// In the order in which they are shown. Any other topic goes before these.
const TOPICS = {
  Options: "More options",
  Limits: "More limits",
  "Reading the input": "More on reading",
  Intervals: "Intervals",
  Solving: "Solvers",
};
const rankOf = ([topic]) => Object.keys(TOPICS).indexOf(topic);

const openTopics = new Set();
let drawn = null; // What the form on the page shows. It is drawn again only if that is out of date.
let typing = null;

function contents() {
  return { job: state.work.job, isData: state.screen === "data", form: formOf(state.work) };
}

export function drawForm() {
  if (same(drawn, contents())) return countUses();
  clearTimeout(typing);
  drawn = contents();
  const job = jobOf(state.work);
  const fields = job.fields.filter((field) => isReading(field) === drawn.isData);
  const isFirst = (field) => job.usual.includes(field.key);
  const first = fields
    .filter(isFirst)
    .sort((a, b) => job.usual.indexOf(a.key) - job.usual.indexOf(b.key));
  const topics = Map.groupBy(
    fields.filter((field) => !isFirst(field)),
    (field) => field.topic,
  );
  fill(
    byId("form"),
    el("p.about", {}, drawn.isData ? "Anything set here takes the place of a guess." : job.summary),
    Object.entries(job.trusted).map(([label, text]) => el("p.about", {}, `${label}: ${text}`)),
    first.map(drawField),
    [...topics].sort((a, b) => rankOf(a) - rankOf(b)).map(([topic, own]) => drawTopic(topic, own)),
  );
  countUses();
}

/** Say how many options are set under each topic, since a shut one hides them. */
function countUses() {
  for (const pill of byId("form").querySelectorAll(".topic .pill")) {
    const isSet = ({ key }) =>
      key in drawn.form && pill.closest(".topic").contains(byId(`option-${key}`));
    const count = jobOf(state.work).fields.filter(isSet).length;
    Object.assign(pill, { hidden: !count, textContent: `${count} set` });
  }
}

function drawTopic(topic, fields) {
  const ontoggle = ({ target }) => openTopics[target.open ? "add" : "delete"](topic);
  return el(
    "details.topic",
    { open: openTopics.has(topic), ontoggle },
    el("summary", {}, TOPICS[topic] ?? topic, el("span.pill")),
    fields.map(drawField),
  );
}

function drawField(field) {
  const id = `option-${field.key}`;
  const help = el("p.help", { id: `help-${field.key}` }, field.help);
  const label = el("label", { htmlFor: `${id}-0-0` }, field.label);
  if (!field.words.length) {
    const control = drawSwitch(field, `${id}-0-0`);
    const use = el("div.use.switch", { id: `${id}-0` }, control, label, el("p.mark"));
    return el("div.field", { id }, use, help);
  }
  const uses = usesOf(field);
  const add = () => {
    setOption(field.key, [...usesOf(field), blankUse(field)]);
    drawForm();
    byId(`${id}-${uses.length}-0`).focus();
  };
  const adding = { className: "quiet", id: `${id}-add`, ariaLabel: `Add to ${field.label}` };
  return el(
    "div.field",
    { id },
    el("div.heading", {}, label, field.repeats && button("Add", add, adding)),
    uses.map((words, use) => drawUse(field, words, use)),
    help,
  );
}

const blankUse = (field) => field.words.map(() => "");

function usesOf(field) {
  const uses = formOf(state.work)[field.key];
  return Array.isArray(uses) && uses.length ? structuredClone(uses) : [blankUse(field)];
}

function drawSwitch(field, id) {
  const value = drawn.form[field.key];
  if (field.hasOpposite) {
    const choices = [
      ["null", "Guess"],
      ["true", "Yes"],
      ["false", "No"],
    ];
    const choose = (text) => setOption(field.key, JSON.parse(text));
    return select(choices, String(value ?? null), choose, { id });
  }
  const onchange = ({ target }) => setOption(field.key, target.checked || null);
  return el("input", { type: "checkbox", id, checked: value === true, onchange });
}

function drawUse(field, words, use) {
  const id = `option-${field.key}-${use}`;
  const remove = () => {
    setOption(field.key, usesOf(field).toSpliced(use, 1));
    drawForm();
    byId(`option-${field.key}-0-0`).focus();
  };
  const removing = { className: "quiet clear", ariaLabel: `Clear ${field.label}` };
  return el(
    "div.use",
    { id },
    words.map((word, place) => drawWord(field, word, use, place)),
    button("×", remove, removing),
    el("p.mark"),
  );
}

function drawWord(field, word, use, place) {
  const id = `option-${field.key}-${use}-${place}`;
  const name = field.words[place];
  const put = (value) => {
    const uses = usesOf(field);
    uses[use][place] = value;
    return uses;
  };
  const pick = async ([file]) => {
    // The command and the Python call files by their names, so two need different ones.
    const isTaken = filesOf(state.work).some((one) => one.name === file.name && one.id !== word.id);
    const reply = await server.upload(file, isTaken ? `${field.key}-${file.name}` : file.name);
    if (reply.file) setOption(field.key, put(reply.file), use);
    else mark({ key: field.key, use }, "error", reply.error?.message ?? ["That is saved work."]);
  };
  if (typeof word !== "string" || !field.takesText) {
    return filePicker(word.name ?? "Choose a file", pick, {
      id,
      className: word.name ? "file chosen" : "file",
    });
  }
  const picker = field.takesFile && filePicker("File", pick, { ariaLabel: `${field.label}: file` });
  if (field.choices.length) {
    const choices = [["", "Default"], ...field.choices.map((choice) => [choice, choice])];
    const choose = (text) => setOption(field.key, text ? put(text) : null);
    return [select(choices, word, choose, { id }), picker];
  }
  const placeholder = PLACEHOLDERS[field.key] ?? PLACEHOLDERS[name] ?? inPlainWords(name);
  const box = el("input", {
    type: "text",
    id,
    value: word,
    placeholder,
    autocomplete: "off",
    spellcheck: false,
    list: field.words.join() === "NAME" ? null : LISTS[name],
    ariaLabel: field.words.length > 1 ? `${field.label}: ${placeholder}` : field.label,
    "aria-describedby": `help-${field.key}`,
  });
  const send = () => {
    clearTimeout(typing);
    const uses = put(box.value);
    if (same(uses, usesOf(field))) return;
    const isBlank = uses.length === 1 && uses[0].every((one) => one === "");
    sendTyped(field.key, isBlank ? null : uses, use);
  };
  box.oninput = () => {
    clearTimeout(typing);
    typing = setTimeout(send, TYPING_MS);
  };
  box.onchange = send;
  return [el("span.word", {}, box, slider(box, send, field)), picker];
}

function inPlainWords(word) {
  if (word.length === 1) return "number";
  return word.endsWith(",...") ? "numbers, with commas" : word.toLowerCase().replace("_", " ");
}

/** The form already shows what was typed, so it is not drawn again under the user's fingers. */
function sendTyped(key, uses, use) {
  const { [key]: _, ...others } = drawn.form;
  const next = uses === null ? others : { ...drawn.form, [key]: uses };
  drawn = { ...drawn, form: next };
  setOption(key, uses, use);
}

/** A slider from 0 to twice the number in the box, which is shown while that holds a number. */
function slider(box, send, field) {
  const input = el("input", { type: "range", ariaLabel: `Move ${box.ariaLabel}` });
  let unit = "";
  const fit = () => {
    const [, digits, suffix] = NUMBER.exec(box.value.trim()) ?? [];
    const number = Number(digits);
    input.hidden = !number || isReading(field);
    if (input.hidden) return;
    const finest = 10 ** Math.floor(Math.log10((4 * Math.abs(number)) / SLIDER_STEPS));
    const isWhole = !digits.includes(".") && !suffix;
    unit = suffix;
    input.step = isWhole ? Math.max(finest, 1) : finest;
    [input.min, input.max] = [Math.min(0, 2 * number), Math.max(0, 2 * number)];
    input.value = number;
  };
  input.oninput = () => {
    box.value = input.value + unit;
    send();
  };
  box.addEventListener("input", fit);
  fit();
  return input;
}

export function clearMarks() {
  for (const use of byId("form").querySelectorAll(".use[data-mark]")) {
    delete use.dataset.mark;
    use.querySelector(".mark").replaceChildren();
  }
}

/** Show a message at one use of an option. `kind` is "error" or "binds". */
export function mark({ key, use }, kind, parts) {
  const place = byId(`option-${key}-${use}`);
  if (!place) return;
  place.dataset.mark = kind;
  place.querySelector(".mark").replaceChildren(...message(parts));
  const topic = place.closest("details.topic");
  if (topic) topic.open = true;
}

/** A message's text, in which each option is a button that sets it or goes to it. */
export function message(parts) {
  return parts.map((part) => {
    if (typeof part === "string") return part;
    if (!state.work || !fieldOf(part.key)) return `“${part.text}”`;
    if (part.uses === null) return button(part.text, () => goTo(part.key), { className: "link" });
    return button(part.text, () => follow(part), { className: "choice" });
  });
}

/** Take advice. One more use of an option joins the others, but for any about the same name. */
function follow({ key, uses }) {
  const field = fieldOf(key);
  if (!field.repeats || uses.length > 1) return setOption(key, uses);
  const subject = ([word]) => word.split("=")[0];
  const replaced = ["", ...uses.map(subject)];
  const kept = usesOf(field).filter((use) => !replaced.includes(subject(use)));
  setOption(key, [...kept, ...uses], kept.length);
}

function goTo(key) {
  if (isReading(fieldOf(key))) set({ screen: "data" });
  else if (state.screen === "data") set({ screen: "answer" });
  drawForm();
  const control = byId(`option-${key}-0-0`);
  for (let box = control; (box = box.parentElement.closest("details"));) box.open = true;
  control.focus();
}
