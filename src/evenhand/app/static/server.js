// Talking to the server. A reply has a `value`, or an `error`, or is `cancelled`.

const ROOT = new URL("..", import.meta.url);
const GONE = "evenhand does not answer. Start it again, and open the address that it prints.";

// A reload keeps the tab's id, and so finds its running job. A duplicated tab copies the storage
// while the id is not in it, and so gets its own.
const tab = sessionStorage.getItem("tab") ?? crypto.randomUUID();
sessionStorage.removeItem("tab");
addEventListener("pagehide", () => sessionStorage.setItem("tab", tab));
addEventListener("pageshow", () => sessionStorage.removeItem("tab"));

const turns = {};
let lastTurn = 0;

async function post(path, body) {
  const isFile = body instanceof Blob;
  try {
    const response = await fetch(new URL(path, ROOT), {
      method: "POST",
      headers: { "Content-Type": isFile ? "application/octet-stream" : "application/json" },
      body: isFile ? body : JSON.stringify(body ?? {}),
    });
    return await response.json();
  } catch {
    return { error: { message: [GONE] } };
  }
}

export const start = () => post(`tabs/${tab}`);
export const upload = (file, name = file.name) =>
  post(`files?name=${encodeURIComponent(name)}`, file);
export const example = (name) => post(`examples/${name}`);
export const save = (saved) => post("saved", saved);
export const addressOf = (file) => new URL(`files/${file.id}`, ROOT).href;

/** Run a task. A later one on the same channel cancels it, and its answer is then never given. */
export async function ask(channel, request, onprogress = () => {}) {
  const turn = (turns[channel] = lastTurn = Math.max(lastTurn + 1, Date.now()));
  for (;;) {
    const reply = await post(`tabs/${tab}/${channel}`, { turn, request });
    if (turns[channel] !== turn) return { cancelled: true };
    if (reply.value?.error) return reply.value;
    if (!reply.progress) return reply;
    onprogress(reply.progress);
  }
}

export const cancel = (channel) => ask(channel, null);
