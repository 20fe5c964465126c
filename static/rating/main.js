// A rater's way through the task, from consent to the ending.
import { Refusal, send } from "./api.js";
import { arrival, arrive } from "./arrival.js";
import { rateAll } from "./assignment.js";
import { checkHeadphones } from "./checks.js";
import { showSample } from "./clip.js";
import { config, say } from "./config.js";
import { apologise, refuse, thank } from "./endings.js";
import { introduce, instruct, prepare } from "./introduction.js";
import { holding } from "./lease.js";
import { drafts, raterToken, remembered } from "./memory.js";
import { flush } from "./outbox.js";
import { reload, wait } from "./screen.js";

// Kept after finishing, so that a reload shows the ending again and takes no new clips.
const finishing = remembered("finishing");
// Whether the last ending offered more, as one with a way back to a recruiter does not.
const mayGoOn = remembered("may go on");

function startAfresh() {
  for (const slot of [finishing, arrival, mayGoOn]) slot.set(null);
}

async function conclude(exit) {
  drafts.clear();
  mayGoOn.set(!exit);
  await thank(exit);
  startAfresh();
}

async function finish() {
  wait(say("saving_ratings"));
  await flush();
  const { exit } = await send("POST", `assignments/${finishing.get()}/finish/`);
  await conclude(exit);
}

async function takePart() {
  if (finishing.get()) return finish();
  const isNewcomer = !arrival.get() && !raterToken.get();
  if (config.closed && isNewcomer) await refuse(config.closed).then(reload);
  await introduce();
  const assignment = await arrive();
  if (assignment.finished) return conclude(assignment.exit);
  await holding(assignment, async () => {
    await prepare(assignment);
    await checkHeadphones(assignment);
    await rateAll(assignment);
  });
  finishing.set(assignment.token);
}

async function recover(error) {
  if (!(error instanceof Refusal)) {
    console.error(error);
    return apologise();
  }
  finishing.set(null);
  if (error.code === "invalid") drafts.set("hearing", null);
  return refuse(error);
}

// Whoever opens the link anew has come to rate more, not to be thanked again.
const [navigation] = performance.getEntriesByType("navigation");
if (mayGoOn.get() && navigation?.type === "navigate") startAfresh();

while (config.stand_in?.screen) await (await import("./stand-in.js")).showAlone();
while (config.preview) {
  await instruct();
  await showSample();
}
for (;;) await takePart().catch(recover);
