// Three mistakes that real chat clients have shipped. Each is switched on by the address: /?mistake=<name>
export const mistake = new URLSearchParams(location.search).get('mistake');

/** Yields the data of each server-sent event in a response body. */
export async function* eventsOf(body) {
  const reader = body.getReader();
  const decoder = new TextDecoder();
  let pending = '';
  for (let chunk; !(chunk = await reader.read()).done;) {
    // MISTAKE "decode-each-chunk": a character whose bytes lie in two chunks turns into garbage.
    const text = decoder.decode(chunk.value, { stream: mistake !== 'decode-each-chunk' });

    // MISTAKE "one-event-per-chunk": the network may split an event, or join two.
    if (mistake === 'one-event-per-chunk') {
      yield dataOf(text);
      continue;
    }

    const events = (pending + text).split(/\r?\n\r?\n/);
    pending = events.pop();
    yield* events.map(dataOf).filter(Boolean);
  }
}

function dataOf(event) {
  const lines = event.split(/\r?\n/).filter((line) => line.startsWith('data:'));
  return lines.map((line) => line.replace(/^data: ?/, '')).join('\n');
}
