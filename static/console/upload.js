// Takes a dropped folder, and shows how far an upload has got. The forms work without it.
const MAX_FILES = 10_000;
const megabytes = (bytes) => `${(bytes / 1e6).toLocaleString("en", { maximumFractionDigits: 1 })} MB`;

async function* filesIn(entry) {
  if (entry.name.startsWith(".")) return;
  if (entry.isFile) {
    yield [entry.fullPath.slice(1), await new Promise((...ends) => entry.file(...ends))];
    return;
  }
  // A folder's reader gives its entries in batches, and then an empty one.
  const reader = entry.createReader();
  for (let batch; (batch = await new Promise((...ends) => reader.readEntries(...ends))).length; ) {
    for (const inner of batch) yield* filesIn(inner);
  }
}

/** Returns a function that gives the chosen folder's files, each as [path, file]. */
function acceptFolders(form, drop) {
  let files = [];
  const note = drop.querySelector("p");
  const invitation = note.textContent;
  const choose = (chosen) => {
    files = chosen;
    if (files.length) form.elements.audio.value = "";
    const tops = [...new Set(files.map(([path]) => path.split("/")[0]))];
    const size = megabytes(files.reduce((sum, [, file]) => sum + file.size, 0));
    const chosenText = `${tops.slice(0, 3).join(", ")}: ${files.length.toLocaleString("en")} files, ${size}`;
    note.textContent = files.length ? chosenText : invitation;
  };
  drop.hidden = false;
  drop.querySelector("input").addEventListener("change", ({ target }) => {
    choose([...target.files].map((file) => [file.webkitRelativePath, file]));
  });
  form.elements.audio.addEventListener("change", () => choose([]));
  form.addEventListener("dragover", (event) => {
    event.preventDefault();
    form.classList.add("dragged");
  });
  form.addEventListener("dragleave", () => form.classList.remove("dragged"));
  form.addEventListener("drop", async (event) => {
    form.classList.remove("dragged");
    if (event.target === form.elements.metadata) return;
    event.preventDefault();
    const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry());
    const found = [];
    for (const entry of entries.filter(Boolean)) {
      for await (const file of filesIn(entry)) found.push(file);
    }
    choose(found);
  });
  return () => files;
}

function send(form, folder) {
  const sending = form.querySelector("[data-sending]");
  const [bar, note] = sending.children;
  const button = form.querySelector("button");
  const stop = (message) => {
    note.textContent = message;
    bar.hidden = true;
    button.disabled = false;
  };
  sending.hidden = bar.hidden = false;
  button.disabled = true;
  if (folder.length >= MAX_FILES) return stop("Send a folder of 10,000 files or more as a zip file.");

  const body = new FormData(form);
  // The server drops whatever comes before a slash in a file's name.
  for (const [path, file] of folder) body.append("audio", file, path.replaceAll("/", "%2F"));
  const request = new XMLHttpRequest();
  request.upload.addEventListener("progress", ({ loaded, total }) => {
    Object.assign(bar, { max: total, value: loaded });
    note.textContent = `Sent ${megabytes(loaded)} of ${megabytes(total)}. Keep this page open.`;
  });
  request.addEventListener("error", () => stop("The upload was cut off. Nothing was stored."));
  request.addEventListener("load", () => {
    if (request.status >= 400) return stop(`The server refused the upload (${request.status}).`);
    // A refusal leads back to this page, with its cause on it.
    const refusal = request.response?.querySelector(".notice.error");
    if (refusal && request.responseURL === location.href) return stop(refusal.textContent);
    stop("");
    location.assign(request.responseURL);
  });
  request.open("POST", form.action);
  request.responseType = "document";
  request.send(body);
}

for (const form of document.querySelectorAll("[data-upload]")) {
  const drop = form.querySelector("[data-drop]");
  const folder = drop ? acceptFolders(form, drop) : () => [];
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    send(form, folder());
  });
}
