// The page: it asks the server for what the screen needs, whenever the work changes.
//
//   store.js       the work, its history and its scenarios
//   server.js      requests, of which only the latest is answered
//   edits.js       edits of the data, in turn
//   form.js        a job's form, and the messages that point into it
//   data.js        bringing data, and how it was read
//   answer.js      an answer, with standings.js and heatmap.js; its figures and files
//   fight.js       a duel
//   scenarios.js   two scenarios side by side
//   dom.js         making elements

import { answerScreen, download, figuresScreen, takeAwayScreen } from "./answer.js";
import { dataScreen, markLines, newWork, suggest, welcomeScreen } from "./data.js";
import { button, byId, el, fill, isPressed } from "./dom.js";
import { afterEdits, isEditing } from "./edits.js";
import { fightScreen } from "./fight.js";
import { clearMarks, drawForm, mark, message } from "./form.js";
import { comparedWorks, isKept, keepScenario, scenariosScreen } from "./scenarios.js";
import * as server from "./server.js";
import {
  change,
  fieldOf,
  jobOf,
  jobsFor,
  offered,
  onChange,
  questionOf,
  redo,
  remember,
  same,
  set,
  state,
  undo,
} from "./store.js";

const SCREENS = {
  answer: "Answer",
  fight: "Fight",
  figures: "Figures",
  scenarios: "Compare",
  take: "Take away",
};
const CHANNELS = ["look", "answer"];
const PAUSE_MS = 15;
const MOST_NAMED_LIMITS = 3;

let look = null; // How the file was read, with the request for that.
let shown = null; // The job, the file and the screen that are on the page.
let lastAnswer = null; // It stays in sight, faded, while a limit is at fault.
let faultOfJob = null; // What the last job found wrong in its file.
let canFight = false;
let round = 0; // Counts the refreshes. One that is overtaken stops at its next reply.

class Overtaken extends Error {}

/** Wait for a click or an edit that is under way, which drawing the page again would lose. */
async function untilCalm(own = round) {
  while (isPressed() || isEditing()) await new Promise((resume) => setTimeout(resume, PAUSE_MS));
  if (own !== round) throw new Overtaken();
}

/** Ask on behalf of the latest refresh, and show the progress. */
async function ask(channel, request) {
  const own = round;
  const reply = await server.ask(
    channel,
    request,
    (progress) => own === round && showProgress(progress),
  );
  await untilCalm(own);
  if (reply.cancelled) throw new Overtaken();
  return reply;
}

async function working(task) {
  const own = ++round;
  document.body.ariaBusy = "true";
  try {
    await task();
  } catch (error) {
    if (!(error instanceof Overtaken)) throw error;
  } finally {
    if (own === round) stopWorking();
  }
}

function stopWorking() {
  document.body.ariaBusy = "false";
  fill(byId("status"));
}

function showProgress({ doing, done, total }) {
  if (!byId("cancel")) {
    fill(byId("status"), el("progress"), el("span"), button("Cancel", cancel, { id: "cancel" }));
  }
  const [bar, text] = byId("status").children;
  if (total) Object.assign(bar, { max: total, value: done });
  else bar.removeAttribute("value");
  const count = total ? `: ${done.toLocaleString()} of ${total.toLocaleString()}` : "…";
  text.textContent = `${doing ?? "Starting"}${count}`;
}

function cancel() {
  round += 1;
  CHANNELS.forEach(server.cancel);
  remember({ opening: null });
  stopWorking();
  byId("screen").classList.add("stale");
  const again = button("Run it again", refresh, { id: "again-run", className: "choice" });
  fill(byId("problem"), el("p", {}, "Cancelled. ", state.work && again));
}

function showScreen(content) {
  byId("screen").classList.remove("stale");
  fill(byId("screen"), content);
}

function showError({ message: parts, places = [], isAboutFile }) {
  const toData = button("See the data", () => set({ screen: "data" }), { className: "choice" });
  const offersData = isAboutFile && !["data", "fight"].includes(state.screen);
  fill(byId("problem"), el("p", {}, message(parts), offersData && [" ", toData]));
  if (isAboutFile) markLines(parts);
  // An error that names no place is most likely about what was changed last.
  const likely = state.lastPlace && !isAboutFile ? [state.lastPlace] : [];
  (places.length ? places : likely).forEach((place) => mark(place, "error", parts));
}

function showBinding(binding) {
  for (const own of Map.groupBy(binding, ({ key, use }) => `${key} ${use}`).values()) {
    const texts = own
      .slice(0, MOST_NAMED_LIMITS)
      .map((one) => one.text)
      .join("; ");
    const more =
      own.length > MOST_NAMED_LIMITS ? `; and ${own.length - MOST_NAMED_LIMITS} more` : "";
    mark(own[0], "binds", [`This holds the answer back: ${texts}${more}.`]);
  }
}

function clearMessages() {
  fill(byId("problem"));
  clearMarks();
}

function refresh() {
  return working(async () => {
    await untilCalm();
    drawFrame();
    const now = [state.screen, state.work?.job, state.work?.data];
    if (!same(now, shown)) {
      showScreen([]);
      clearMessages();
      lastAnswer = null;
    }
    shown = now;
    if (state.screen === "welcome") return showScreen(welcomeScreen(open));
    const { data, file, reading } = state.work;
    const request = { task: "look", data, file, reading };
    if (!same(look?.request, request)) {
      if (look) server.cancel("answer");
      faultOfJob = lastAnswer = null;
      const { value, error } = await ask("look", request);
      if (error) return showError(error);
      look = { ...value, request };
      suggest(look);
    }
    if (look.fault && state.screen !== "data") return set({ screen: "data" });
    if (state.screen === "scenarios") return showScenarios();
    if (state.screen !== "data") return showAnswer();
    clearMessages();
    showScreen(dataScreen(look));
    const fault = look.fault ?? faultOfJob;
    if (fault) showError(fault);
  });
}

async function showAnswer() {
  const question = questionOf(state.work);
  const { value: answer, error } = await ask("answer", { task: "answer", ...question });
  clearMessages();
  faultOfJob = error?.isAboutFile ? error : null;
  if (error) {
    showWithoutAnswer();
    return showError(error);
  }
  lastAnswer = answer;
  canFight = Boolean(answer.hp);
  if (state.screen === "fight" && !canFight) return set({ screen: "answer" });
  drawScreens();
  suggest(look, answer);
  showBinding(answer.binding);
  if (state.screen === "answer") return showScreen(() => answerScreen(answer, look));
  if (state.screen === "fight") return showScreen(fightScreen(answer, look));
  const [task, screen] =
    state.screen === "figures" ? ["figures", figuresScreen] : ["offers", takeAwayScreen];
  const extra = await ask("answer", { task, ...question });
  showScreen(extra.value && screen(extra.value));
  if (extra.error) showError(extra.error);
}

/** Show what can mend a fault: the moves, or the locks beside the last answer. */
function showWithoutAnswer() {
  if (state.screen === "fight") return showScreen(fightScreen(null, look));
  const isKnown = state.screen === "answer" && lastAnswer;
  showScreen(() => isKnown && answerScreen({ ...lastAnswer, binding: [] }, look));
  byId("screen").classList.add("stale");
}

async function showScenarios() {
  const replies = [];
  for (const work of state.scenarios.length ? comparedWorks() : []) {
    replies.push(await ask("answer", { task: "answer", ...questionOf(work) }));
  }
  clearMessages();
  showScreen(() => scenariosScreen(replies));
}

function tab(id, text, isCurrent, onclick) {
  return button(text, onclick, { id, className: "tab", ariaCurrent: isCurrent ? "page" : null });
}

function drawFrame() {
  const { work, screen } = state;
  const hasForm = screen !== "welcome";
  const isOnJob = screen in SCREENS;
  document.title = work ? `${work.file.name} · evenhand` : "evenhand";
  byId("side").hidden = !hasForm;
  if (hasForm) drawForm();
  fill(
    byId("jobs"),
    work && [
      tab("tab-data", work.file.name, screen === "data", () => set({ screen: "data" })),
      jobsFor(work.data).map((job) =>
        tab(`job-${job.name}`, job.title, isOnJob && job.name === work.job, () => chooseJob(job)),
      ),
    ],
  );
  fill(
    byId("actions"),
    work && [
      button("Undo", afterEdits(undo), {
        id: "undo",
        disabled: !state.past.length,
        title: "Ctrl+Z",
      }),
      button("Redo", afterEdits(redo), {
        id: "redo",
        disabled: !state.future.length,
        title: "Ctrl+Shift+Z",
      }),
      button("Open", () => set({ screen: "welcome" }), { id: "open" }),
      button("Save", afterEdits(saveWork), {
        id: "save",
        title: "Save the work and its files as one file",
      }),
    ],
    button("◐", switchTheme, { id: "theme", ariaLabel: "Light or dark", title: "Light or dark" }),
  );
  drawScreens();
}

function drawScreens() {
  const isOffered = (screen) => screen !== "fight" || canFight || state.screen === "fight";
  const tabs = Object.entries(SCREENS)
    .filter(([screen]) => isOffered(screen))
    .map(([screen, text]) =>
      tab(`screen-${screen}`, text, screen === state.screen, () => set({ screen })),
    );
  const keep = button(isKept() ? "Scenario kept" : "Keep scenario", afterEdits(keepScenario), {
    id: "keep",
    disabled: isKept(),
  });
  fill(byId("screens"), state.screen in SCREENS && [tabs, keep]);
}

/** A job's form starts with what its statement says, and with what the file suggests. */
function chooseJob(job) {
  const { work } = state;
  if (job.name === work.job) return set({ screen: "answer" });
  const chosen = { ...work, job: job.name };
  const suggested = Object.entries(look?.starts ?? {}).filter(([key]) => fieldOf(key, chosen));
  const form = work.options[job.name] ?? {
    ...jobOf(chosen).starts,
    ...Object.fromEntries(suggested),
  };
  change({ job: job.name, options: { ...work.options, [job.name]: form } }, null, {
    screen: "answer",
  });
}

async function saveWork() {
  const reply = await server.save({ work: state.work, scenarios: state.scenarios });
  return reply.error ? showError(reply.error) : download(reply.file);
}

function switchTheme() {
  const root = document.documentElement;
  const isDark = root.dataset.theme
    ? root.dataset.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  remember({ theme: (root.dataset.theme = isDark ? "light" : "dark") });
  dispatchEvent(new Event("themechange"));
}

/** Open what the server made of uploads: saved work, or a file of data with any that it needs. */
function begin(fetchAll) {
  return working(async () => {
    const own = round;
    server.cancel("answer");
    showProgress({ doing: "Opening" });
    const replies = await fetchAll();
    await untilCalm(own);
    const failed = replies.find((reply) => reply.error);
    if (failed) return showError(failed.error);
    canFight = false;
    shown = null;
    const saved = replies.find((reply) => reply.work);
    if (saved) {
      const others = state.scenarios.filter((one) => !saved.scenarios.some((x) => same(x, one)));
      const scenarios = [...others, ...saved.scenarios];
      return change(saved.work, null, { screen: "answer", scenarios, compared: [] });
    }
    remember({ opening: replies });
    const { value, error } = await ask("look", {
      task: "identify",
      files: replies.map((x) => x.file),
    });
    if (error) return showError(error);
    const { reading, options } = replies[0];
    change(newWork(value.data, value.file, reading, { ...options, ...value.options }), null, {
      screen: "answer",
    });
  });
}

function upload(file) {
  if (file.size <= offered.mostBytes) return server.upload(file);
  const limit = `${offered.mostBytes / 1e9} GB`;
  return {
    error: { message: [`${file.name} is beyond the limit of ${limit}. Pack it with gzip.`] },
  };
}

const open = {
  files: (files) => begin(() => Promise.all(files.map(upload))),
  text: (text) => text.trim() && open.files([new File([text], "pasted.tsv")]),
  example: (name) => begin(async () => [await server.example(name)]),
};

function listen() {
  const isTyping = ({ target }) =>
    target.matches?.("input[type=text], input[type=search], textarea");
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    open.files([...event.dataTransfer.files]);
  });
  addEventListener("paste", (event) => {
    const text = event.clipboardData.getData("text/plain");
    if (!isTyping(event) && text.trim().includes("\n")) open.text(text);
  });
  addEventListener("keydown", (event) => {
    const key = event.key.toLowerCase();
    if (!(event.ctrlKey || event.metaKey) || isTyping(event) || !["z", "y"].includes(key)) return;
    event.preventDefault();
    afterEdits(key === "y" || event.shiftKey ? redo : undo)();
  });
  const onTheme = () => dispatchEvent(new Event("themechange"));
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", onTheme);
  const narrow = matchMedia("(max-width: 56rem)");
  const foldForm = () => (byId("side").open = !narrow.matches);
  narrow.addEventListener("change", foldForm);
  foldForm();
}

if (state.theme) document.documentElement.dataset.theme = state.theme;
Object.assign(offered, await server.start());
if (offered.error) {
  showError(offered.error);
} else {
  const first = state.hasStarted ? state.opening : offered.first && [offered.first];
  remember({ hasStarted: true });
  onChange(refresh);
  listen();
  if (first) remember({ screen: "welcome" });
  await refresh();
  if (first) begin(() => first);
}
