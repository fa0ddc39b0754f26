// Keeps what the person has typed and not sent, so that it outlasts a closed dialog, another view and a reload.

const PREFIX = "draft:";

/** @param {string} key */
export const draftOf = (key) => localStorage.getItem(PREFIX + key);

/** @param {string} key @param {string | null} text  Null forgets it. */
export function keepDraft(key, text) {
  try {
    if (text === null) localStorage.removeItem(PREFIX + key);
    else localStorage.setItem(PREFIX + key, text);
  } catch {
    // The storage is full. The text is still in its field.
  }
}

/**
 * Gives a field what was last typed under this key, and keeps what is typed from now on.
 * @template {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Field
 * @param {string} key
 * @param {Field} field
 */
export function kept(key, field) {
  field.dataset.key = field.dataset.kept = key;
  field.value = draftOf(key) ?? field.value;
  field.addEventListener("input", () => keepDraft(key, field.value));
  return field;
}

/** Empties a form that has been sent, and forgets its drafts. @param {HTMLFormElement} form */
export function clear(form) {
  for (const field of form.querySelectorAll("[data-kept]")) keepDraft(field.getAttribute("data-kept") ?? "", null);
  form.reset();
}

export function forgetAllDrafts() {
  for (const key of Object.keys(localStorage)) if (key.startsWith(PREFIX)) localStorage.removeItem(key);
}
