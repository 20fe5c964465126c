// Rating one clip.
import { config, say, sayCount } from "./config.js";
import { drafts } from "./memory.js";
import { Player } from "./player.js";
import { scoreForm } from "./score-form.js";
import { show, submitted } from "./screen.js";

const MOST_MS = 2 ** 31 - 1;
const MOST_PLAYS = 2 ** 15 - 1;

export const inOrder = (scores) => config.actions.map((action) => scores[action]);
const byAction = (scores) => Object.fromEntries(config.actions.map((name, i) => [name, scores[i]]));

// Scores entered here but not sent, unless the clip has been rated elsewhere since. They go by
// name, so that they outlast a change to the list of actions.
export function draftOf({ audio, revision }) {
  const draft = drafts.get(audio);
  if (!draft || draft.revision !== revision) return null;
  const scores = new Map(draft.scores);
  return config.actions.map((action) => scores.get(action) ?? null);
}

// Resolves with "back", with "unchanged" if the saved scores stand, or with the rating to save.
export async function rateClip(clip, { heading, done, next = say("next"), autoplay = false }) {
  // Laying out a hundred radio buttons afresh would be most of the wait between clips.
  const screen = show("clip", { heading, next }, { reuse: true });
  screen.progress.hidden = done === undefined;
  screen.progress.value = done ?? 0;
  screen.back.hidden = !done;

  const saved = clip.scores && inOrder(clip.scores);
  // What was measured on earlier visits to this clip, or before a reload, is added to.
  const { shown = 0, restZero = false, ...played } = drafts.get("hearing")?.[clip.audio] ?? {};
  const since = performance.now();
  const form = scoreForm(screen, draftOf(clip) ?? saved ?? []);
  const player = new Player(screen, clip.audio, { autoplay: autoplay && !saved, ...played });
  const gaps = () => form.read().filter((score) => score === null).length;
  const isUnchanged = () => JSON.stringify(form.read()) === JSON.stringify(saved);
  const isHeard = () => player.heard || isUnchanged();

  function update() {
    const count = config.actions.length;
    screen.tally.textContent = say("tally", { done: count - gaps(), count });
    screen.next.classList.toggle("waiting", gaps() > 0 || !isHeard());
    const hearing = {
      heard: player.heard,
      listened: player.listened,
      plays: player.plays,
      shown: shown + performance.now() - since,
      restZero: restZero || form.usedRestZero,
    };
    if (player.listened || hearing.restZero) {
      drafts.set("hearing", { ...drafts.get("hearing"), [clip.audio]: hearing });
    }
    return hearing;
  }
  update();
  screen.on(screen.form, "change", () => {
    const draft = { revision: clip.revision, scores: Object.entries(byAction(form.read())) };
    drafts.set(clip.audio, isUnchanged() ? null : draft);
    drafts.set("begun", true);
    update();
  });
  player.addEventListener("change", update);

  const pressed = await submitted(screen, () => {
    if (!isHeard()) return say("listen_whole");
    if (!gaps()) return "";
    form.pointOutGaps();
    return sayCount("gaps", gaps());
  });
  const measured = update();
  if (pressed === "back") return "back";
  if (isUnchanged()) return "unchanged";
  return {
    scores: byAction(form.read()),
    listened_ms: Math.round(measured.listened),
    response_ms: Math.min(Math.round(measured.shown), MOST_MS),
    plays: Math.min(measured.plays, MOST_PLAYS),
    rest_zero: measured.restZero,
  };
}

// The form without a sound, for someone who has yet to accept the task.
export function showSample(playerStatus = say("sample_silent"), objection = say("sample_only")) {
  const screen = show("clip", { heading: say("sample_heading"), playerStatus });
  screen.play.disabled = screen.progress.hidden = screen.back.hidden = true;
  screen.next.classList.add("waiting");
  scoreForm(screen);
  return submitted(screen, () => objection);
}
