// The headphone check, the practice clip and the attention checks. The server does the judging.
import { send } from "./api.js";
import { inOrder, rateClip } from "./clip.js";
import { config } from "./config.js";
import { drafts } from "./memory.js";
import { Player } from "./player.js";
import { choose, onKey, show, submitted, wait } from "./screen.js";
import { prefetch } from "./sounds.js";

// Scores this far apart are worth a second listen.
const APART = 2;

export async function checkHeadphones({ token, headphones }) {
  while (headphones) {
    const { attempt, trials } = headphones;
    prefetch(trials);
    const answers = [];
    let autoplay = false;
    for (const [index, url] of trials.entries()) {
      if (!drafts.get(url)?.answer) {
        const heading = `Hidden tone ${index + 1} of ${trials.length}`;
        await runTrial(url, { heading, autoplay, isRetry: attempt > 1 && !index });
        autoplay = true;
      }
      answers.push(drafts.get(url).answer);
    }
    wait("Checking your answers…");
    ({ headphones } = await send("POST", `assignments/${token}/headphones/`, { attempt, answers }));
  }
}

async function runTrial(url, { heading, autoplay, isRetry }) {
  const screen = show("headphones", { heading });
  screen.again.hidden = !isRetry;
  const player = new Player(screen, url, { autoplay, once: true, heard: drafts.get(url)?.heard });
  player.addEventListener("change", () => drafts.set(url, { heard: player.heard }));
  player.addEventListener("tick", () => {
    const sounding = player.state === "playing" ? Math.floor(player.share * 3) : -1;
    [...screen.noises.children].forEach((noise, index) => {
      noise.classList.toggle("sounding", index === sounding);
    });
  });
  const answer = await pickNumber(screen, () => (player.heard ? "" : "Please listen first."));
  drafts.set(url, { heard: true, answer });
}

export async function practise({ audio, scores: lab }) {
  const { scores } =
    drafts.get("practice") ?? (await rateClip({ audio }, { heading: "First, a practice sound" }));
  drafts.set("practice", { scores });
  const [yours, theirs] = [inOrder(scores), inOrder(lab)];
  const rows = config.actions
    .map((action, index) => [action, yours[index], theirs[index]])
    .filter(([, you, them]) => them !== null && (you || them))
    .sort((a, b) => b[2] - a[2] || b[1] - a[1]);
  const isApart = ([, you, them]) => Math.abs(you - them) >= APART;

  const screen = show("comparison", {
    heading: rows.some(isApart) ? "The lab heard it differently" : "You are close to the lab",
  });
  for (const cells of rows) {
    const row = screen.rows.insertRow();
    const direction = cells[1] > cells[2] ? "You were higher" : "You were lower";
    for (const text of [...cells, isApart(cells) ? direction : "Close"]) {
      row.insertCell().textContent = text;
    }
    row.firstChild.className = "name";
    row.classList.toggle("apart", isApart(cells));
  }
  screen.table.hidden = !rows.length;
  screen.rest.hidden = rows.length === config.actions.length || theirs.includes(null);
  new Player(screen, audio, { heard: true });
  await submitted(screen);
}

export const askAttention = ({ wanted }) => pickNumber(show("attention", { wanted }));

async function pickNumber(screen, objection = () => "") {
  const { answer } = screen.form.elements;
  onKey(screen, (key) => choose(screen.form, key));
  await submitted(screen, () => objection() || (answer.value ? "" : "Please choose an answer."));
  return Number(answer.value);
}
