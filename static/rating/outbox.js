// Answers on their way to the server. They stay here, across reloads, until it has them.
import { send } from "./api.js";
import { config, say, sayCount } from "./config.js";
import { remembered } from "./memory.js";
import { interrupt } from "./screen.js";

const outbox = remembered("outbox");
const saving = document.getElementById("saving");
const unsent = () => Object.entries(outbox.get() ?? {});
let sending = null;

// A changed answer takes the place of an unsent one.
export function post(path, body) {
  outbox.set({ ...outbox.get(), [path]: body });
  report();
  flush().catch(interrupt);
}

export function flush() {
  sending ??= sendAll().finally(() => (sending = null));
  return sending;
}

async function sendAll() {
  let refusal;
  while (unsent().length) {
    const [path, body] = unsent()[0];
    await send("PUT", path, body).catch((error) => (refusal ??= error));
    const isSent = (entry) => JSON.stringify(entry) === JSON.stringify([path, body]);
    outbox.set(Object.fromEntries(unsent().filter((entry) => !isSent(entry))));
    report(refusal);
  }
  if (refusal) throw refusal;
}

function report(refusal) {
  if (config.stand_in) return;
  const count = unsent().length;
  saving.textContent = refusal ? "" : count ? sayCount("unsaved", count) : say("saved");
}

addEventListener("beforeunload", (event) => {
  if (unsent().length) event.preventDefault();
});
