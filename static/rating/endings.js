// Every way in which the task stops. Each resolves if the rater chooses to go on.
import { config, say } from "./config.js";
import { show, submitted } from "./screen.js";

// Each refusal's button, if trying again can help. Its heading goes by its code.
const AGAIN = {
  nothing_left: "check_again",
  paused: "check_again",
  crowded: "try_again",
  headphones_due: "go_to_check",
  incomplete: "show_rest",
  closed: "carry_on",
  changed: "carry_on",
  invalid: "try_again",
  gone: "carry_on",
};

export function refuse({ code, detail, exit }) {
  const heading = `${code === "stopped" && config.lab ? "link_stopped" : code}_heading`;
  return end({
    heading: heading in config.texts ? heading : "refused_heading",
    detail: code in config.texts ? say(code) : detail,
    again: AGAIN[code],
    exit,
  });
}

export function thank(exit) {
  return end({
    isDone: true,
    heading: exit?.url || exit?.code ? "last_step_heading" : "done_heading",
    detail: config.stand_in?.screen === "" ? "That is the whole task." : say("done"),
    advice: "may_go_on",
    again: exit ? "" : "rate_more",
    exit,
  });
}

export function acceptDecline() {
  return end({
    heading: "declined_heading",
    detail: say("declined"),
    advice: "may_close",
    again: "changed_mind",
    exit: config.decline_exit,
  });
}

export function askForHeadphones() {
  const exit = config.decline_exit;
  return end({
    heading: "put_on_heading",
    detail: say("put_on"),
    again: "put_on_done",
    exit: exit && { ...exit, text: `${say("no_headphones")} ${exit.text}` },
    isAgainBest: true,
  });
}

export function turnAway() {
  const exit = config.screen_out_exit ?? config.decline_exit;
  return end({ heading: "ineligible_heading", detail: say("ineligible"), exit });
}

export const apologise = () =>
  end({ heading: "fault_heading", detail: say("fault"), again: "try_again" });

// `heading`, `again` and `advice` are keys of texts.
function end({ heading, detail, exit, again = "", advice = again ? "" : "may_close", ...looks }) {
  const { isDone = false, isAgainBest = !exit && !advice } = looks;
  const screen = show("ending", {
    heading: say(heading),
    detail,
    again: again && say(again),
    advice: exit?.text ?? (advice && say(advice)),
  });
  screen.closing.hidden = !isDone;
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
