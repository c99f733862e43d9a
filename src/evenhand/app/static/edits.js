// Edits of the data. Each makes a new file, and waits for the one before it, so that none is lost.

import * as server from "./server.js";
import { change, set, state } from "./store.js";

let last = Promise.resolve();
let waiting = 0;

export const isEditing = () => waiting > 0;

/** Make an action wait for the edits, as a click on Save does that ends the typing in a cell. */
export const afterEdits = (action) => () => last.then(action);

/** `requestFor` is given the work as it stands when the edit's turn has come. */
export function editData(requestFor, onerror) {
  const isInterrupting = document.body.ariaBusy === "true";
  if (isInterrupting) server.cancel("answer"); // The edit would wait for it.
  waiting += 1;
  last = last.then(async () => {
    let work, reply;
    do {
      work = state.work;
      reply = await server.ask("edit", requestFor(work));
    } while (work.reading !== state.work.reading);
    waiting -= 1;
    if (reply.value) change(reply.value);
    else if (isInterrupting) set({});
    if (reply.error) onerror(reply.error);
  });
}
