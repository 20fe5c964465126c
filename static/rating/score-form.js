// A clip's grids, sliders and choices, by pointer and by keyboard.
import { config, say } from "./config.js";
import { choose, onKey } from "./screen.js";

const inputOf = (row) => row.querySelector(":checked") ?? row.querySelector("input");
const scaleOf = (row) => config.scales[row.dataset.column];
const isGrid = (row) => Boolean(row.querySelector(".scores"));
const focus = (row) => inputOf(row).focus();

function read(row) {
  const { checked, value } = inputOf(row);
  if (!checked && !row.hasAttribute("data-set")) return null;
  return scaleOf(row) ? Number(value) : value;
}

// A slider always has a value, so its row says whether the rater gave it.
function write(row, answer) {
  const slider = row.querySelector("[type=range]");
  if (!slider) {
    for (const input of row.querySelectorAll("input")) {
      input.checked = answer !== null && input.value === String(answer);
    }
    return;
  }
  if (answer !== null) slider.value = answer;
  row.toggleAttribute("data-set", answer !== null);
  row.querySelector(".value").textContent = answer === null ? "" : slider.value;
  slider.setAttribute("aria-valuetext", answer === null ? say("no_answer") : slider.value);
}

// Put the shuffled blocks into this rater's order, for every clip from now on.
export function arrange(order) {
  const orders = new Map(Object.entries(order));
  for (const block of document.getElementById("clip").content.querySelectorAll("[data-block]")) {
    const parts = [...block.querySelectorAll("[data-name]")];
    for (const name of orders.get(block.dataset.block) ?? []) {
      const part = parts.find(({ dataset }) => dataset.name === name);
      part?.parentNode.append(part);
    }
  }
}

// Answers are in the order of the task's columns, with null for those not given yet.
export function scoreForm(screen, answers = []) {
  const { form, blocks, restZero, next, on } = screen;
  const rows = [...blocks.querySelectorAll("[data-column]")];
  const columns = [...rows].sort((a, b) => a.dataset.column - b.dataset.column);
  const unscored = () => rows.filter((row) => read(row) === null);
  const moveTo = (row) => (row ? focus(row) : next.focus());
  const changed = () => form.dispatchEvent(new Event("change"));
  const state = {
    usedRestZero: false,
    read: () => columns.map(read),
    pointOutGaps() {
      blocks.classList.add("flagged");
      focus(unscored()[0]);
    },
  };

  columns.forEach((row, index) => write(row, answers[index] ?? null));
  blocks.classList.remove("flagged");
  for (const { style, children } of blocks.querySelectorAll(".actions")) {
    style.setProperty("--rows", Math.ceil(children.length / 2));
  }

  for (const slider of blocks.querySelectorAll("[type=range]")) {
    const row = slider.closest("[data-column]");
    on(slider, "input", () => write(row, slider.value));
    // No input comes of a press on the hidden thumb or, on an iPhone, of one on the track.
    on(slider, "click", ({ detail, offsetX }) => {
      if (read(row) !== null) return;
      const [low, high] = scaleOf(row);
      const share = detail ? offsetX / slider.offsetWidth : 0.5;
      write(row, Math.round(low + (high - low) * (document.dir === "rtl" ? 1 - share : share)));
      changed();
    });
  }

  on(restZero, "click", () => {
    for (const row of unscored().filter(isGrid)) {
      write(row, 0);
      state.usedRestZero = true;
    }
    changed();
    moveTo(unscored()[0]);
  });

  let sign = "";
  onKey(screen, (key, { target }) => {
    const here = rows.findIndex((row) => row.contains(target));
    const row = rows[here] ?? unscored()[0];
    // Sliders and choices keep the arrows that they have everywhere else.
    const isMoving = here < 0 || isGrid(row);
    const typed = sign + key;
    if (key !== "Shift") sign = key === "-" ? key : "";
    if (row && isGrid(row) && choose(row, typed)) {
      moveTo(rows[rows.indexOf(row) + 1] ?? unscored()[0]);
    } else if (key === "ArrowDown" && isMoving) focus(rows[(here + 1) % rows.length]);
    else if (key === "ArrowUp" && isMoving) focus(rows.at(Math.max(here, 0) - 1));
    else if (key === " " && target.type === "range") target.click();
    else if (key.toLowerCase() === "z" && restZero) restZero.click();
    else return false;
    return true;
  });

  return state;
}
