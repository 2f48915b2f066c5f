// What the browser keeps. A draft belongs to its tab. A form's text is for any tab, since a restart opens a new one.

const FORM_DAYS = 30;

/** @param {string} name */
export const recall = (name, place = sessionStorage) => JSON.parse(place.getItem(`council/${name}`) ?? "null");

// Null removes it. So does a value that there is no room for: an older one must not come back in its place.
/** @param {string} name @param {unknown} value */
export function store(name, value, place = sessionStorage) {
  place.removeItem(`council/${name}`);
  try {
    if (value !== null) place.setItem(`council/${name}`, JSON.stringify(value));
  } catch {}
}

/** @param {string} key @returns {Record<string, string>} */
export const keptForm = (key) => recall(`form/${key}`, localStorage)?.values ?? {};

/** @param {string} key @param {Record<string, string> | null} values */
export const keepForm = (key, values) => store(`form/${key}`, values && { values, at: Date.now() }, localStorage);

export function dropOldForms() {
  for (const [name, kept] of Object.entries(localStorage)) {
    if (name.startsWith("council/form/") && Date.now() - JSON.parse(kept).at > FORM_DAYS * 86_400_000)
      localStorage.removeItem(name);
  }
}
