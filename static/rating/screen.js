// One screen at a time: showing it, and waiting for the rater's answer to it.
import { config } from "./config.js";

const main = document.querySelector("main");
// Two presses as close as this, in time and on the screen, are a double tap.
const DOUBLE_TAP_MS = 500;
const DOUBLE_TAP_PX = 30;

let current = new AbortController();
let abandon = () => {};
let lastClick;

// Returns the screen's data-part elements by name, its form, a signal that fires when it goes,
// and `on`, which adds a listener until then. With `reuse`, a form already there is only emptied.
export function show(name, texts = {}, { reuse = false } = {}) {
  current.abort();
  current = new AbortController();
  if (!reuse || main.dataset.screen !== name) {
    main.replaceChildren(document.getElementById(name).content.cloneNode(true));
    main.dataset.screen = name;
  } else main.firstElementChild.reset();

  const { signal } = current;
  const on = (target, type, listener) => target?.addEventListener(type, listener, { signal });
  const form = main.firstElementChild;
  const screen = { form, signal, on };
  for (const part of form.querySelectorAll("[data-part]")) screen[part.dataset.part] = part;
  for (const [part, text] of Object.entries(texts)) screen[part].textContent = text;
  object(screen, "");

  const heading = form.querySelector("h1");
  heading.tabIndex = -1;
  // In the task's editor, the focus is in a field that is being typed in.
  if (!config.stand_in?.screen) heading.focus({ preventScroll: true });
  scrollTo(0, 0);
  return screen;
}

export const wait = (heading) => show("waiting", { heading });

// Never resolves.
export const reload = () => new Promise(() => location.reload());

// Resolves with the pressed button's value, once `objection` has nothing to say.
export function submitted(screen, objection = () => "") {
  const { form, next, back, on } = screen;
  on(form, "change", () => object(screen, ""));
  onKey(screen, (key, { target }) => {
    if (key !== "Enter" || !next || target.matches("button, a")) return false;
    next.click();
    return true;
  });
  return new Promise((resolve, reject) => {
    abandon = reject;
    on(back, "click", () => resolve(back.value));
    on(form, "submit", (event) => {
      event.preventDefault();
      const text = objection();
      if (text) object(screen, text);
      else resolve(event.submitter?.value);
    });
  });
}

export function object(screen, text) {
  if (screen.objection) screen.objection.textContent = text;
}

// Break off the screen that the rater is on, because of something that happened behind it.
export const interrupt = (error) => abandon(error);

// `handle` returns whether it used the key. Digits go by place, since some layouts shift them,
// and so do letters on a keyboard that has no Latin ones.
export function onKey({ on }, handle) {
  on(document, "keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const place = /^[^ -~]$/.test(event.key) ? /^(?:Digit|Key)(.)$/ : /^Digit(.)$/;
    const key = event.code.match(place)?.[1] ?? event.key;
    const isHeld = event.repeat && /^(\w|Enter)$/.test(key);
    if (isHeld || handle(key, event)) event.preventDefault();
  });
}

// Check the radio button in `group` whose value is `key`, if there is one.
export function choose(group, key) {
  const input = [...group.querySelectorAll("input")].find(({ value }) => value === key);
  input?.click();
  return Boolean(input);
}

// The second half of a double tap was not meant for the screen that the first half brought up.
// Some phones do not count taps, so whatever gives an answer is guarded by time and place too.
function isEcho({ detail, target, timeStamp, clientX, clientY }) {
  if (!detail || !lastClick?.screen.signal.aborted) return false;
  const { event } = lastClick;
  const isClose =
    timeStamp - event.timeStamp < DOUBLE_TAP_MS &&
    Math.hypot(clientX - event.clientX, clientY - event.clientY) < DOUBLE_TAP_PX;
  return isClose && (detail > 1 || Boolean(target.closest("label, .answer, [data-part=restZero]")));
}

function dropEcho(event) {
  if (isEcho(event)) {
    event.preventDefault();
    event.stopPropagation();
  } else if (event.type === "click" && event.detail) lastClick = { event, screen: current };
}

for (const type of ["mousedown", "click"]) addEventListener(type, dropEcho, true);
