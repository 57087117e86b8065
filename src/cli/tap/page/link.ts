import { useEffect, useState } from 'preact/hooks';
import type { Commands, Message, View } from '../model.js';

type Result<Name extends keyof Commands> = Awaited<ReturnType<Commands[Name]>>;

interface Link {
  view?: View;
  isClosed?: boolean;
  /** What the last command failed with. */
  error?: string;
}

const socket = new WebSocket(`ws://${location.host}${location.pathname}`);
const calls = new Map<number, (answer: { result?: unknown; error?: string }) => void>();
let link: Link = {};
let onChange: (link: Link) => void = () => {};
let lastId = 0;

function update(changes: Link): void {
  onChange((link = { ...link, ...changes }));
}

socket.addEventListener('close', () => update({ isClosed: true }));
socket.addEventListener('message', ({ data }: MessageEvent<string>) => {
  const message = JSON.parse(data) as Message;
  if ('view' in message) return update(message);
  calls.get(message.id)?.(message);
  calls.delete(message.id);
});

// The second click of a double click would give the command again, or hit the button that has taken its place.
addEventListener(
  'click',
  (event) => {
    if (event.detail < 2 || !(event.target as Element).closest('button:not([data-repeats])')) return;
    event.preventDefault();
    event.stopPropagation();
  },
  true,
);

export function useLink(): Link {
  const [state, setState] = useState(link);
  useEffect(() => (onChange = setState)(link), []);
  return state;
}

export function showError(error?: string): void {
  update({ error });
}

/** For what the page fetches by itself. */
export function ask<Name extends keyof Commands>(
  command: Name,
  ...args: Parameters<Commands[Name]>
): Promise<{ result?: Result<Name>; error?: string }> {
  const id = ++lastId;
  socket.send(JSON.stringify({ id, command, args }));
  return new Promise((resolve) => calls.set(id, resolve as () => void));
}

/** For what the user asks for: a failure is shown, and gives nothing. */
export async function run<Name extends keyof Commands>(
  command: Name,
  ...args: Parameters<Commands[Name]>
): Promise<{ result: Result<Name> } | undefined> {
  const { result, error } = await ask(command, ...args);
  showError(error);
  return error === undefined ? { result: result! } : undefined;
}

/** A form's handler, which gets its fields by name. */
export function onFields(handle: (field: (name: string) => string) => unknown): (event: Event) => void {
  return (event) => {
    event.preventDefault();
    const data = new FormData(event.currentTarget as HTMLFormElement);
    handle((name) => ((data.get(name) as string | null) ?? '').trim());
  };
}
