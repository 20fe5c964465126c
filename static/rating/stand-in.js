// The API of a researcher's preview: it deals the given sounds and keeps nothing.
import { Refusal } from "./api.js";
import { config } from "./config.js";

let dealt = 0;

export function answer(path) {
  if (!path.startsWith("launches/")) return {};
  const { audio, attention } = config.stand_in;
  if (!audio.length) {
    throw new Refusal({ code: "nothing_left", detail: "This study has no audio yet." });
  }
  return {
    token: `preview-${++dealt}`,
    rater_token: "",
    form: config.form,
    clips: audio.map((url, index) => ({ position: index + 1, audio: url, revision: 0 })),
    attention: attention.map((check, index) => ({ ...check, number: index + 1 })),
  };
}
