// The live preview in the task's editor: the rater's own page, for the task as it is typed.
const PAUSE_MS = 400;

const form = document.getElementById("task");
const preview = document.querySelector("[data-preview]");
const screen = preview.querySelector("select");
const notice = preview.querySelector(".notice");
const frames = preview.querySelector(".frames");
let place = 0;
let timer;
let latest = new AbortController();

async function refresh() {
  latest.abort();
  const { signal } = (latest = new AbortController());
  const typed = [...new FormData(form)].filter(([name]) => name !== "file");
  // A viewer's form is disabled, and so has nothing to send.
  const how = typed.length ? { method: "POST", body: new URLSearchParams(typed) } : {};
  try {
    const url = `${preview.dataset.preview}?screen=${screen.value}`;
    const reply = await fetch(url, { ...how, signal, redirect: "error" });
    const page = reply.ok ? await reply.text() : "";
    notice.textContent = page ? "" : (await reply.json()).problems.slice(0, 3).join("\n");
    if (page) display(page);
  } catch {
    if (!signal.aborted) notice.textContent = "The preview could not be updated.";
  }
}

// Each page gets a new frame, since loading another into the same one adds to the history.
function display(page) {
  const frame = Object.assign(document.createElement("iframe"), {
    title: "The rater's page",
    srcdoc: page,
  });
  frame.addEventListener("shown", () => {
    while (frame.previousElementSibling) frame.previousElementSibling.remove();
    reveal();
  });
  frames.children[1]?.remove();
  frames.append(frame);
}

function reveal() {
  const view = frames.firstElementChild?.contentWindow;
  const blocks = view?.document.querySelectorAll("[data-block]");
  if (blocks?.[place]) view.scrollTo(0, blocks[place].offsetTop - blocks[0].offsetTop);
}

form.addEventListener("input", () => {
  form.toggleAttribute("data-unsaved", true);
  clearTimeout(timer);
  timer = setTimeout(refresh, PAUSE_MS);
});

// The preview follows whatever is being edited.
function follow(field) {
  const wanted = field.closest("[data-screen]")?.dataset.screen ?? screen.value;
  const hasMoved = wanted !== screen.value;
  place = field.closest("[data-place]")?.dataset.place ?? place;
  screen.value = wanted;
  return hasMoved;
}

form.addEventListener("focusin", ({ target }) => (follow(target) ? refresh() : reveal()));
screen.addEventListener("change", refresh);

let isSending = false;
form.addEventListener("submit", () => (isSending = true));
addEventListener("beforeunload", (event) => {
  if (form.hasAttribute("data-unsaved") && !isSending) event.preventDefault();
  isSending = false;
});

preview.hidden = false;
follow(form.querySelector("[autofocus]") ?? form);
refresh();
