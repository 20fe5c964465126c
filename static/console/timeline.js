// Sends a dropped sound at once, then plays it from this computer beneath a moving line.
const MAX_BYTES = 100e6;
const form = document.querySelector("[data-listen]");
const status = form.querySelector("[role=status]");
const result = document.querySelector("#heard");
let sending = false;

function follow(file) {
  const [audio, caption] = result.querySelector(".now").children;
  const timeline = result.querySelector(".timeline");
  const steps = [...result.querySelectorAll("[data-start]")];
  const seconds = Number(timeline.dataset.seconds);
  let frame;
  const draw = () => {
    cancelAnimationFrame(frame);
    timeline.style.setProperty("--played", Math.min(audio.currentTime / seconds, 1));
    const step = steps.findLast(({ dataset }) => dataset.start <= audio.currentTime);
    caption.textContent = step.lastElementChild.textContent;
    if (!audio.paused) frame = requestAnimationFrame(draw);
  };
  for (const name of ["play", "seeked", "loadedmetadata"]) audio.addEventListener(name, draw);
  audio.addEventListener("error", () => {
    caption.textContent = "This browser cannot play the file's format.";
    timeline.classList.remove("playable");
  });
  timeline.addEventListener("click", ({ target, clientX }) => {
    const lane = target.closest(".lane")?.getBoundingClientRect();
    if (lane) audio.currentTime = (seconds * (clientX - lane.left)) / lane.width;
  });
  timeline.classList.add("playable");
  audio.parentElement.hidden = false;
  audio.src = URL.createObjectURL(file);
  audio.play().catch(console.warn);
}

function post(file, format = "") {
  const body = new FormData(form);
  body.set("audio", file);
  body.set("format", format);
  return fetch(location.href, { method: "POST", body });
}

async function cardIn(response) {
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const card = page.querySelector("#heard .card");
  if (card) return card;
  const refusal = page.querySelector(".notice.error")?.textContent.trim();
  throw new Error(refusal ?? "That did not work. Reload this page and try again.");
}

async function answerFor(file) {
  if (file.size > MAX_BYTES) throw new Error(`${file.name} is larger than 100 MB.`);
  return cardIn(await post(file));
}

// The server kept nothing, so the sound is sent again.
async function download(file, format) {
  Object.assign(status, { className: "muted", textContent: "Drawing…" });
  try {
    const response = await post(file, format);
    if (!response.headers.has("Content-Disposition")) await cardIn(response); // which throws
    const href = URL.createObjectURL(await response.blob());
    const link = document.createElement("a");
    Object.assign(link, { href, download: `${file.name}-timeline.${format}` }).click();
    status.textContent = "";
  } catch (error) {
    Object.assign(status, { className: "notice error", textContent: error.message });
  }
}

function offerDownloads(file) {
  const buttons = result.querySelector("[data-downloads]");
  for (const button of buttons.children) {
    button.addEventListener("click", () => download(file, button.value));
  }
  buttons.hidden = false;
}

async function send(file) {
  if (!file || sending) return;
  sending = true;
  URL.revokeObjectURL(result.querySelector("audio")?.src);
  result.replaceChildren();
  Object.assign(status, { className: "muted", textContent: `Listening to ${file.name}…` });
  try {
    result.append(await answerFor(file));
    status.textContent = "";
    follow(file);
    offerDownloads(file);
  } catch (error) {
    Object.assign(status, { className: "notice error", textContent: error.message });
  }
  sending = false;
  form.reset();
}

form.querySelector("button").hidden = true;
form.elements.audio.addEventListener("change", ({ target }) => send(target.files[0]));
addEventListener("dragover", (event) => {
  event.preventDefault();
  form.classList.add("dragged");
});
addEventListener("dragleave", () => form.classList.remove("dragged"));
addEventListener("drop", (event) => {
  event.preventDefault();
  form.classList.remove("dragged");
  send(event.dataTransfer.files[0]);
});
