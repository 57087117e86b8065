/** What happened in a run of Raft, read from its trace. */
export function storyOf(jsonl: string): string[] {
  const lines: string[] = [];
  const faults = new Map<number, { fault: string; lanes: string[] }>();
  const terms = new Map<string, number>();
  let committed = 0;
  for (const line of jsonl.trim().split('\n').slice(1)) {
    const event = JSON.parse(line);
    const tell = (text: string) => lines.push(`${String(event.t).padStart(5)} ms  ${text}`);
    if (event.type === 'action' || event.type === 'fault') tell(event.text);
    if (event.type === 'fault') faults.set(event.id, event);
    if (event.type === 'heal') {
      const { fault, lanes } = faults.get(event.id)!;
      tell(fault === 'crash' ? `node ${lanes[0]} restarts` : `the ${fault} ends`);
    }
    for (const { path, value } of event.patch ?? []) {
      if (path === '/currentTerm') terms.set(event.lane, value);
      if (path === '/role' && value === 'leader')
        tell(`node ${event.lane} is elected for term ${terms.get(event.lane)}`);
      if (path === `/applied/${committed}`) tell(`node ${event.lane} commits "${value}" as entry ${++committed}`);
    }
  }
  return lines;
}
