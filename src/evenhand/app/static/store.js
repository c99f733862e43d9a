// The tab's work, with its history. It is kept in the tab's own storage, so a reload loses nothing.

const KEY = `evenhand ${new URL("..", import.meta.url).pathname}`; // Files last for one start.
const MOST_UNDONE = 100;
const ONE_CHANGE_MS = 1000; // Typing or dragging in one place is undone at once.

export const state = {
  work: null, // As app/saved.py describes it.
  scenarios: [],
  compared: [],
  screen: "welcome",
  past: [],
  future: [],
  lastPlace: null, // Where the work was last changed.
  fight: null,
  opening: null, // Uploads whose kind is still being found out.
  hasStarted: false,
  ...JSON.parse(sessionStorage.getItem(KEY)),
};

/** What the server offers, which main.js fetches. */
export const offered = {};

let listener = () => {};
let changedAt = 0;

export function onChange(callback) {
  listener = callback;
}

export function remember(changes) {
  Object.assign(state, changes);
  for (;;) {
    try {
      return sessionStorage.setItem(KEY, JSON.stringify(state));
    } catch (error) {
      if (!state.past.shift()) throw error; // The storage is full, so the oldest step goes.
    }
  }
}

export function set(changes) {
  remember({ opening: null, ...changes });
  listener();
}

/** Change the work, as a step that can be undone. */
export function change(changes, place = null, more = {}) {
  const isSameStep =
    place && same(place, state.lastPlace) && Date.now() - changedAt < ONE_CHANGE_MS;
  const past = isSameStep || !state.work ? state.past : [...state.past, state.work];
  changedAt = Date.now();
  const work = { ...state.work, ...changes };
  set({ work, past: past.slice(-MOST_UNDONE), future: [], lastPlace: place, ...more });
}

export function undo() {
  if (!state.past.length) return;
  const future = [...state.future, state.work];
  set({ work: state.past.at(-1), past: state.past.slice(0, -1), future, lastPlace: null });
}

export function redo() {
  if (!state.future.length) return;
  const past = [...state.past, state.work];
  set({ work: state.future.at(-1), future: state.future.slice(0, -1), past, lastPlace: null });
}

function withSortedKeys(_, part) {
  if (!part || typeof part !== "object" || Array.isArray(part)) return part;
  return Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1)));
}

const spelled = (value) => JSON.stringify(value, withSortedKeys);
export const same = (a, b) => spelled(a) === spelled(b);
export const jobOf = (work) => offered.jobs.find((job) => job.name === work.job);
export const jobsFor = (data) => offered.jobs.filter((job) => job.data === data);
export const fieldOf = (key, work = state.work) => jobOf(work).fields.find((x) => x.key === key);
export const isReading = (field) => field.topic === offered.readingTopic;

export function formOf(work) {
  return { ...work.reading, ...(work.options[work.job] ?? jobOf(work).starts) };
}

export function questionOf(work) {
  return { job: work.job, form: { ...formOf(work), [jobOf(work).fileKey]: [[work.file]] } };
}

/** The files of the work that is shown. */
export function filesOf(work) {
  const words = Object.values(formOf(work)).filter(Array.isArray).flat(2);
  return [work.file, ...words.filter((word) => word.id)];
}

/** A form with one option filled in, which clears its alternatives. Null clears the option. */
export function withUses(job, form, key, uses) {
  const isGiven = uses !== null && uses.length !== 0;
  const cleared = isGiven && job.alternatives.includes(key) ? job.alternatives : [key];
  const others = Object.fromEntries(Object.entries(form).filter(([x]) => !cleared.includes(x)));
  return isGiven ? { ...others, [key]: uses } : others;
}

/** Fill in one option of the job that is shown. */
export function setOption(key, uses, use = 0) {
  const { work } = state;
  const filled = (form) => withUses(jobOf(work), form, key, uses);
  if (isReading(fieldOf(key))) return change({ reading: filled(work.reading) }, { key, use });
  const own = filled(work.options[work.job] ?? jobOf(work).starts);
  change({ options: { ...work.options, [work.job]: own } }, { key, use });
}
