/** How a design writes its bodies and messages. */
export function codecOf({ base64 }) {
  if (!base64) return { type: 'application/json', encode: JSON.stringify, decode: JSON.parse };
  return {
    type: 'text/plain',
    encode: (value) => btoa(JSON.stringify(value)),
    decode: (text) => JSON.parse(atob(text)),
  };
}
