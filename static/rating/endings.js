// Every way in which the task stops. Each resolves if the rater chooses to go on.
import { config } from "./config.js";
import { show, submitted } from "./screen.js";

const CLOSE = "You can close this page.";

// A heading for each refusal, and its button if trying again can help. The server gives the rest.
const REFUSALS = {
  nothing_left: { heading: "Nothing to rate right now", again: "Check again" },
  rated_all: { heading: "You have rated them all" },
  paused: { heading: "The study is taking a break", again: "Check again" },
  stopped: { heading: config.lab ? "This link no longer works" : "The study is over" },
  excluded: { heading: "Thank you for your time" },
  crowded: { heading: "It is busy here", again: "Try again" },
  headphones_due: { heading: "One check comes first", again: "Go to the check" },
  headphones_failed: { heading: "Thank you for trying" },
  incomplete: { heading: "Almost there", again: "Show what is left" },
  closed: { heading: "This set of sounds is closed", again: "Continue" },
  changed: {
    heading: "You carried on somewhere else",
    detail: "The scores that you saved in another window or on another device are kept.",
    again: "Continue",
  },
  invalid: { heading: "That was not accepted", again: "Try again" },
  gone: {
    heading: "Your sounds have changed",
    detail: "The ones that you had are no longer held for you. Continue to get your current set.",
    again: "Continue",
  },
};

export function refuse({ code, detail, exit }) {
  return end({ heading: "You cannot go on just now", detail, exit, ...REFUSALS[code] });
}

export function thank(exit) {
  return end({
    isDone: true,
    heading: exit?.url || exit?.code ? "One last step" : "Thank you, you are done",
    detail: config.stand_in ? "That is the whole task." : "All your ratings are saved.",
    advice: "You can close this page, or carry on if you have time.",
    again: exit ? "" : "Rate more sounds",
    exit,
  });
}

export function acceptDecline() {
  return end({
    heading: "That is quite all right",
    detail: "Thank you for considering it. You have sent us no answers.",
    advice: CLOSE,
    again: "I changed my mind",
    exit: config.decline_exit,
  });
}

export function askForHeadphones() {
  const exit = config.decline_exit;
  return end({
    heading: "Please put on headphones",
    detail: "This study needs them. Any stereo headphones or earbuds will do.",
    again: "I have them on now",
    exit: exit && { ...exit, text: `No headphones? ${exit.text}` },
    isAgainBest: true,
  });
}

export function turnAway() {
  return end({
    heading: "Thank you for your interest",
    detail:
      "This study needs a particular group of listeners, so you cannot take part this time. " +
      "We have not stored your answers.",
    exit: config.screen_out_exit ?? config.decline_exit,
  });
}

export function apologise() {
  return end({
    heading: "Something went wrong",
    detail: "The fault is ours. The answers that you have given are kept.",
    again: "Try again",
  });
}

function end({ heading, detail, exit, again = "", advice = again ? "" : CLOSE, ...looks }) {
  const { isDone = false, isAgainBest = !exit && !advice } = looks;
  const screen = show("ending", { heading, detail, again, advice: exit?.text ?? advice });
  screen.tick.toggleAttribute("hidden", !isDone);
  screen.again.hidden = !again;
  screen.again.classList.toggle("primary", isAgainBest);
  screen.exitLink.classList.toggle("primary", !isAgainBest);
  if (exit?.code) pickOutCode(screen.advice, exit);
  if (exit?.url) offerExit(screen, exit);
  return submitted(screen);
}

// One press selects all of it, ready to copy.
function pickOutCode(paragraph, { text, code }) {
  const at = text.lastIndexOf(code);
  const element = Object.assign(document.createElement("code"), { textContent: code });
  paragraph.replaceChildren(text.slice(0, at), element, text.slice(at + code.length));
}

function offerExit({ exitLink, exitButton }, { method, url, form }) {
  const fields = Object.entries(form ?? {});
  if (method === "get") {
    const target = new URL(url, location);
    for (const [name, value] of fields) target.searchParams.set(name, value);
    Object.assign(exitLink, { href: target, hidden: false });
    return;
  }
  const input = ([name, value]) =>
    Object.assign(document.createElement("input"), { type: "hidden", name, value });
  exitButton.form.setAttribute("action", url);
  exitButton.form.replaceChildren(...fields.map(input));
  exitButton.hidden = false;
}
