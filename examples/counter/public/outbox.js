/** Unconfirmed operations go with their page. */
export const noOutbox = { load: () => [], put() {}, remove() {} };

/** Unconfirmed operations outlive their page. Each has a key of its own, so that tabs cannot overwrite each other's. */
export function storedOutbox(name) {
  const prefix = `${name} `;
  return {
    load: () =>
      Object.entries(localStorage)
        .filter(([key]) => key.startsWith(prefix))
        .map(([, text]) => JSON.parse(text)),
    put: (operation) => localStorage.setItem(prefix + operation.id, JSON.stringify(operation)),
    remove: (id) => localStorage.removeItem(prefix + id),
  };
}
