// THE MISTAKE: every input replaces the whole text. When two people type at once, each inserts a copy of it.
export function saveInput(text, value) {
  text.delete(0, text.length);
  text.insert(0, value);
}
