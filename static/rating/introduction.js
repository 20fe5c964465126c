// The screens that a rater sees once.
import { config } from "./config.js";
import { acceptDecline, askForHeadphones, turnAway } from "./endings.js";
import { remembered } from "./memory.js";
import { Player } from "./player.js";
import { show, submitted } from "./screen.js";

// Long enough that other answers cannot just be tried, and a shared computer is not shut for good.
const TURNED_AWAY_MS = 24 * 3600 * 1000;

const stepsDone = remembered("steps");
const turnedAwayAt = remembered("turned away");

// Repeat a step until it is passed, and never after.
async function once(name, passes) {
  while (!stepsDone.get()?.[name]) {
    if (await passes()) stepsDone.set({ ...stepsDone.get(), [name]: true });
  }
}

// What comes before any clips are dealt.
export async function introduce() {
  await once("consent", consents);
  await once("eligibility", isEligible);
}

// What comes before any are heard.
export async function prepare() {
  await once("instructions", () => instruct().then(() => true));
  await once("volume", () => setVolume().then(() => true));
}

async function consents() {
  if ((await submitted(show("consent"))) === "agree") return true;
  await acceptDecline();
  return false;
}

async function isEligible() {
  if (Date.now() - turnedAwayAt.get() < TURNED_AWAY_MS) return turnAway();
  const screen = show("eligibility");
  const questions = screen.form.querySelectorAll(".question").length;
  const answers = () => [...new FormData(screen.form).values()];
  await submitted(screen, () => (answers().length < questions ? "Please answer everything." : ""));
  if (answers().includes("ineligible")) {
    turnedAwayAt.set(Date.now());
    return turnAway();
  }
  if (answers().includes("no headphones")) await askForHeadphones();
  return true;
}

export const instruct = () => submitted(show("instructions"));

function setVolume() {
  const screen = show("volume");
  const player = new Player(screen, config.volume);
  const hasPlayed = () => player.listened || player.state === "playing";
  return submitted(screen, () => (hasPlayed() ? "" : "Please play the noise first."));
}
