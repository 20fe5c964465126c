// What the server says about this page; see hits/web/rating.py.
export const config = JSON.parse(document.getElementById("config").textContent);

// A sentence in the study's own words; see analysis/tasks/texts.toml.
export const say = (key, values) =>
  config.texts[key].replace(/\{([^{}]*)\}/g, (_, name) => values[name]);

export const sayCount = (key, count) => say(count === 1 ? `${key}_one` : key, { count });
