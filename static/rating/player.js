// A screen's player. It cannot seek, and it counts what was really played.
import { backOff, Refusal } from "./api.js";
import { say } from "./config.js";
import { interrupt, object, onKey } from "./screen.js";
import { load, release } from "./sounds.js";

// Browsers report played ranges a little short.
const WHOLE = 0.95;

// All sounds play through one element, since WebKit lets only an element that the rater has once
// started go on to start by itself.
export const audio = new Audio();

// Fires "change" when its state or `heard` changes, and "tick" while it plays.
export class Player extends EventTarget {
  state = "loading";
  #isLoaded = false;
  #counted = 0;
  #failures = 0;

  constructor(screen, url, { autoplay = false, once = false, ...earlier } = {}) {
    super();
    const { heard = false, listened = 0, plays = 0 } = earlier;
    Object.assign(this, { screen, url, once, heard, listened, plays, wanted: autoplay && !heard });
    screen.played.value = 0;
    screen.on(screen.play, "click", () => this.#toggle());
    screen.signal.addEventListener("abort", () => audio.pause());
    const on = (type, listener) => screen.on(audio, type, () => this.#isLoaded && listener());
    on("error", () => this.#fail());
    on("seeking", () => (this.#counted = audio.currentTime));
    on("timeupdate", () => this.#count());
    on("pause", () => this.#show("ready"));
    on("ended", () => this.#end());
    on("playing", () => {
      this.#show("playing");
      this.#animate();
    });
    onKey(screen, (key) => {
      if (key.toLowerCase() !== "r") return false;
      this.#replay();
      return true;
    });
    this.#load();
  }

  get share() {
    return (this.#isLoaded && audio.currentTime / audio.duration) || 0;
  }

  #toggle() {
    if (this.state === "playing" && !this.once) audio.pause();
    else this.#play();
  }

  #replay() {
    if (this.#isLoaded && !this.once) {
      this.#count();
      audio.currentTime = 0;
    }
    this.#play();
  }

  #play() {
    if (this.once && this.heard) return;
    this.wanted = true;
    if (this.state === "failed") this.#load();
    // If the browser wants a press first, the button still says Play. Faults fire "error".
    if (this.#isLoaded) audio.play().catch(() => {});
  }

  async #load() {
    const { signal } = this.screen;
    this.#show("loading");
    let source;
    try {
      source = await load(this.url, this.#failures ? "reload" : "default");
    } catch (error) {
      if (signal.aborted) return;
      return error instanceof Refusal ? interrupt(error) : this.#fail();
    }
    if (signal.aborted) return;
    // This also drops the events that the last sound had yet to fire.
    audio.src = source;
    this.#isLoaded = true;
    this.#counted = 0;
    this.#show("ready");
    if (this.wanted) this.#play();
  }

  async #fail() {
    this.#isLoaded = false;
    release(this.url);
    this.#show("failed");
    await backOff(++this.#failures);
    if (this.state === "failed" && !this.screen.signal.aborted) this.#load();
  }

  #count() {
    if (audio.seeking) return;
    if (!this.#counted && audio.currentTime) this.plays++;
    this.listened += Math.max(audio.currentTime - this.#counted, 0) * 1000;
    this.#counted = audio.currentTime;
  }

  #end() {
    const { played, duration } = audio;
    let covered = 0;
    for (let i = 0; i < played.length; i++) covered += played.end(i) - played.start(i);
    this.heard ||= Math.min(covered, this.listened / 1000) >= duration * WHOLE;
    if (this.heard) object(this.screen, "");
    this.#show("ready");
  }

  #animate() {
    if (this.screen.signal.aborted) return;
    this.screen.played.value = this.share;
    this.dispatchEvent(new Event("tick"));
    if (this.state === "playing") requestAnimationFrame(() => this.#animate());
  }

  #show(state) {
    const { player, play, playerStatus } = this.screen;
    this.state = player.dataset.state = state;
    player.toggleAttribute("data-heard", this.heard);
    [play.textContent, playerStatus.textContent] = this.#words().map((key) => say(key));
    const isSpent = this.once && (this.heard || state === "playing");
    // A disabled button would take the keyboard's focus with it.
    if (isSpent && play.matches(":focus")) play.closest("main").focus({ preventScroll: true });
    play.disabled = isSpent;
    this.dispatchEvent(new Event("change"));
  }

  // The keys of what the button and the status say.
  #words() {
    if (this.state === "failed") return ["try_again", "sound_failed"];
    if (this.state === "loading") return ["play", "sound_loading"];
    if (this.state === "playing") return [this.once ? "playing" : "pause", "sound_playing"];
    if (this.heard) return [this.once ? "played" : "replay", "sound_heard"];
    return ["play", this.listened ? "sound_unfinished" : "sound_ready"];
  }
}
