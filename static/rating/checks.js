// The headphone check, the practice clip and the attention checks. The server does the judging.
import { send } from "./api.js";
import { inOrder, rateClip } from "./clip.js";
import { config, say } from "./config.js";
import { drafts } from "./memory.js";
import { Player } from "./player.js";
import { choose, onKey, show, submitted, wait } from "./screen.js";
import { prefetch } from "./sounds.js";

// Scores this share of their scale apart are worth a second listen.
const APART = 0.5;
const CLOSE = "practice_close";

export async function checkHeadphones({ token, headphones }) {
  while (headphones) {
    const { attempt, trials } = headphones;
    prefetch(trials);
    const answers = [];
    let autoplay = false;
    for (const [index, url] of trials.entries()) {
      if (!drafts.get(url)?.answer) {
        const heading = say("tone_heading", { number: index + 1, count: trials.length });
        await runTrial(url, { heading, autoplay, isRetry: attempt > 1 && !index });
        autoplay = true;
      }
      answers.push(drafts.get(url).answer);
    }
    wait(say("checking_answers"));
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
  const answer = await pickNumber(screen, () => (player.heard ? "" : say("listen_first")));
  drafts.set(url, { heard: true, answer });
}

// How an answer compares with the lab's, as the key of what to say.
function compare(scale, you, them) {
  if (!scale) return you === them ? CLOSE : "practice_other";
  if (Math.abs(you - them) < (scale[1] - scale[0]) * APART) return CLOSE;
  return you > them ? "practice_higher" : "practice_lower";
}

export async function practise({ audio, scores: lab }) {
  const { scores } =
    drafts.get("practice") ?? (await rateClip({ audio }, { heading: say("practice_heading") }));
  drafts.set("practice", { scores });
  const screen = show("comparison");
  const [yours, theirs] = [inOrder(scores), inOrder(lab)];
  let rows = config.actions
    .map((name, i) => [name, yours[i], theirs[i], compare(config.scales[i], yours[i], theirs[i])])
    .filter(([, , them]) => them !== null);
  if (screen.rest) {
    rows = rows.filter(([, you, them]) => you || them).sort((a, b) => b[2] - a[2] || b[1] - a[1]);
    screen.rest.hidden = rows.length === config.actions.length || theirs.includes(null);
  }

  const isClose = rows.every((cells) => cells[3] === CLOSE);
  screen.heading.textContent = say(isClose ? "practice_close_heading" : "practice_apart_heading");
  for (const [name, you, them, verdict] of rows) {
    const row = screen.rows.insertRow();
    for (const text of [name, you, them, say(verdict)]) row.insertCell().textContent = text;
    row.firstChild.className = "name";
    row.classList.toggle("apart", verdict !== CLOSE);
  }
  screen.table.hidden = !rows.length;
  new Player(screen, audio, { heard: true });
  await submitted(screen);
}

export const askAttention = ({ wanted }) =>
  pickNumber(show("attention", { heading: say("attention_heading", { wanted }) }));

async function pickNumber(screen, objection = () => "") {
  const { answer } = screen.form.elements;
  onKey(screen, (key) => choose(screen.form, key));
  await submitted(screen, () => objection() || (answer.value ? "" : say("choose_answer")));
  return Number(answer.value);
}
