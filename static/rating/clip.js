// Rating one clip.
import { config } from "./config.js";
import { drafts } from "./memory.js";
import { Player } from "./player.js";
import { scoreForm } from "./score-form.js";
import { show, submitted } from "./screen.js";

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
export async function rateClip(clip, { heading, done, next = "Next", autoplay = false }) {
  // Laying out a hundred radio buttons afresh would be most of the wait between clips.
  const screen = show("clip", { heading, next }, { reuse: true });
  screen.progress.hidden = done === undefined;
  screen.progress.value = done ?? 0;
  screen.back.hidden = !done;

  const saved = clip.scores && inOrder(clip.scores);
  const { heard, listened } = drafts.get("hearing")?.[clip.audio] ?? {};
  const form = scoreForm(screen, draftOf(clip) ?? saved ?? []);
  const player = new Player(screen, clip.audio, { autoplay: autoplay && !saved, heard, listened });
  const gaps = () => form.read().filter((score) => score === null).length;
  const isUnchanged = () => String(form.read()) === String(saved);
  const isHeard = () => player.heard || isUnchanged();

  function update() {
    const total = config.actions.length;
    screen.tally.textContent = `${total - gaps()} of ${total} scored`;
    screen.next.classList.toggle("waiting", gaps() > 0 || !isHeard());
    const hearing = { heard: player.heard, listened: player.listened };
    if (player.listened) drafts.set("hearing", { ...drafts.get("hearing"), [clip.audio]: hearing });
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
    if (!isHeard()) return "Please listen to the whole sound first.";
    if (!gaps()) return "";
    form.pointOutGaps();
    return gaps() === 1 ? "1 action still needs a score." : `${gaps()} actions still need a score.`;
  });
  update();
  if (pressed === "back") return "back";
  if (isUnchanged()) return "unchanged";
  return { scores: byAction(form.read()), listened_ms: Math.round(player.listened) };
}

// The form without a sound, for someone who has yet to accept the task.
export function showSample() {
  const screen = show("clip", { heading: "Example", playerStatus: "Accept the task to listen." });
  screen.play.disabled = screen.progress.hidden = true;
  screen.next.classList.add("waiting");
  scoreForm(screen);
  return submitted(screen, () => "This is a preview. Accept the task to start.");
}
