import type { View } from './model.js';

export interface Advice {
  /** What the user has to do, or to wait for. */
  next: 'wait' | 'reopen' | 'source' | 'renderer' | 'use' | 'expose' | 'ask' | 'tag' | 'keep';
  text: string;
  isTrouble?: boolean;
}

const didNotLoad = (role: string): string =>
  `The ${role} did not load. Correct its address, or start it and press Open.`;

/** The one thing to do next. */
export function adviceOf(view: View): Advice {
  const { chrome, source, renderer, endpoints, settings, requests } = view;
  const kept = endpoints.some(({ streams }) => streams.length > 0) ? ' What was recorded is kept.' : '';
  const trouble = (next: Advice['next'], text: string): Advice => ({ next, text: text + kept, isTrouble: true });

  if (chrome === 'connecting') return { next: 'wait', text: 'Connecting to Chrome…' };
  if (chrome === 'lost') return trouble('wait', 'The connection to Chrome is lost. Trying again…');
  if (chrome === 'closed') return trouble('reopen', 'Chrome has quit.');
  if (source.state === 'closed')
    return trouble('source', 'The source tab was closed. Choose another, or open it again.');
  if (source.state === 'failed') return trouble('source', didNotLoad('source'));
  if (source.state === 'none')
    return { next: 'source', text: 'Choose the source: the tab with the real app. Or open it by its address.' };
  if (renderer.state === 'closed')
    return trouble('renderer', 'The renderer tab was closed. Choose another, or open it again.');
  if (renderer.state === 'failed') return trouble('renderer', didNotLoad('renderer'));
  if (renderer.state === 'away')
    return trouble('renderer', 'The renderer tab is not on a local page, and gets nothing until it is.');
  if (renderer.state === 'none')
    return { next: 'renderer', text: 'Choose the renderer: the tab with your own UI, on localhost.' };

  if (settings.endpoints.length === 0) {
    const [likely] = endpoints.filter(({ isStreaming, isDismissed }) => isStreaming && !isDismissed);
    return likely
      ? { next: 'expose', text: `${likely.name} streams. Expose it under the URL that your renderer asks for.` }
      : { next: 'use', text: 'Use the app in the source tab, for example send a message. Its endpoints appear below.' };
  }
  if (requests.waiting.length > 0)
    return { next: 'use', text: `The renderer waits at ${requests.waiting[0]}. Start a stream in the source tab.` };
  const asked =
    requests.others.length > 0
      ? ` So far the renderer has asked for ${requests.others.slice(-3).join(', ')}. If that is its stream, make it the Renderer URL.`
      : '';
  if (view.shown === 0 && view.tags.length > 0) {
    const text = 'Use the app in the source tab. What you do to tagged elements happens in both.';
    return { next: 'use', text: text + asked };
  }
  if (view.shown === 0) {
    const text = `Make the renderer ask for ${settings.endpoints[0]!.to}.${asked} Or tag the source's input and button under Elements, and it follows you.`;
    return { next: 'ask', text };
  }
  return view.tags.length === 0
    ? { next: 'tag', text: 'The renderer gets the stream. Write a spec, or tag elements to drive both tabs at once.' }
    : { next: 'keep', text: 'Mirroring. Compare the two under Timeline, switch faults on, or write a spec.' };
}
