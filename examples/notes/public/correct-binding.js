// Changes only the part that differs. It compares whole characters: half of an emoji would not survive the trip.
export function saveInput(text, value) {
  const [before, after] = [Array.from(text.toString()), Array.from(value)];
  let start = 0;
  while (start < before.length && before[start] === after[start]) start++;
  let end = 0;
  while (end < Math.min(before.length, after.length) - start && before.at(-1 - end) === after.at(-1 - end)) end++;

  const index = before.slice(0, start).join('').length;
  text.delete(index, before.slice(start, before.length - end).join('').length);
  text.insert(index, after.slice(start, after.length - end).join(''));
}
