// What this tab keeps through a reload.

/** @param {string} name */
export const recall = (name) => JSON.parse(sessionStorage.getItem(`council/${name}`) ?? "null");

// Null removes it. So does a value that there is no room for: an older one must not come back in its place.
/** @param {string} name @param {unknown} value */
export function store(name, value) {
  sessionStorage.removeItem(`council/${name}`);
  try {
    if (value !== null) sessionStorage.setItem(`council/${name}`, JSON.stringify(value));
  } catch {}
}
