/** For each letter, those that often follow it within an English word. */
const FOLLOWERS = new Map(
  (
    'a:bcdfgiklmnprstuvwxy b:aeijlmorsuy c:acehikloprstuy d:abcdegilmorsuy e:abcdefgijlmnopqrstuvwxy f:aefilortuy ' +
    'g:aeghilnorsu h:aeiortuy i:abcdefgklmnoprstvxz j:aeosu k:aeis l:abdeilostuy m:abeimopsuy n:abcdefgiklmnoprstuvy ' +
    'o:abcdfgijklmnoprstuvwxy p:adehiloprstuy q:u r:acdefgiklmnoprstuvy s:acehiklmoprstuwy t:acdehilmoprstuy ' +
    'u:abcdefgilmnprst v:aeio w:aehinors x:ceipt y:eimnops z:aeio'
  )
    .split(' ')
    .map((entry) => [entry[0]!, entry.slice(2)]),
);

const FIXED_SHAPES = [
  /^\d+$/,
  // A timestamp, but not the date in a model's name.
  /\d{10}/,
  // `chat_42` and `chat-1042`, but not `gpt-4`.
  /^[a-z]+(_\d+|-\d{3,})$/i,
  /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i,
  /^([a-z]+[_-])?[\da-f]{12,}$/i,
  /^([a-z]+[_-])?(?=.*\d)[\da-f]{8,}$/i,
];
// `abc123`, which alone could be a name as `sha256` is.
const NUMBERED = /^([a-z]+[_-])?(?=(\D*\d){2})[a-z\d]{5,}$/i;
const MAX_LENGTH = 200;
const LEAST_ODDNESS = { alone: 9, ofEach: 2.5, ofBoth: 10 };

/** Whether a segment of a path is an id, by its shape alone. */
export function isId(segment: string): boolean {
  if (segment.length >= MAX_LENGTH) return false;
  return FIXED_SHAPES.some((shape) => shape.test(segment)) || oddnessOf(segment) >= LEAST_ODDNESS.alone;
}

/** Whether two segments are ids of one sort. A short random id may almost read as words, but two of one length hardly do. */
export function areIds(one: string, other: string): boolean {
  if (isId(one) && isId(other)) return true;
  if (one.length !== other.length) return false;
  if (NUMBERED.test(one) && NUMBERED.test(other)) return true;
  if (isMostlyWords(one) || isMostlyWords(other)) return false;
  const [first, second] = [oddnessOf(one), oddnessOf(other)];
  return Math.min(first, second) >= LEAST_ODDNESS.ofEach && first + second >= LEAST_ODDNESS.ofBoth;
}

/** As `getAvatarURL` is, whose capitals are odd. */
function isMostlyWords(segment: string): boolean {
  const words = segment.match(/[A-Za-z][a-z]{2,}/g) ?? [];
  const letters = words.filter((word) => oddnessOf(word) === 0).join('').length;
  return letters >= 0.7 * segment.length;
}

/** How unlike words the oddest stretch of a text is. So a prefix or a title does not hide an id. */
function oddnessOf(segment: string): number {
  const text = segment.replace(/(=|%3D){1,2}$/i, '');
  if (!/^[\w-]+$/.test(text)) return 0;
  // Capitals alone say nothing: a ULID has them, and so has GET_HISTORY.
  const cased = /[a-z]/.test(text) ? text : text.toLowerCase();
  let [stretch, oddest] = [0, 0];
  for (let at = 1; at < cased.length; at++) {
    stretch = Math.max(0, stretch + oddnessAt(cased, at));
    oddest = Math.max(oddest, stretch);
  }
  return oddest;
}

/** Above 0 where a random id is likelier than words to have this character after the one before. */
function oddnessAt(text: string, at: number): number {
  const pair = text.slice(at - 1, at + 1);
  if (/[_-]/.test(pair)) return -0.25;
  if (/\d\d/.test(pair)) return 0.25;
  // A word starts here. Real ones go on for some letters.
  if (/^[A-Z][a-z]{2}/.test(text.slice(at))) return 0.5;
  if (/\d|[a-z][A-Z]/.test(pair)) return 1.75;
  if (/[A-Z]{2}/.test(pair)) return 1;
  const [before, letter] = pair.toLowerCase();
  return FOLLOWERS.get(before!)!.includes(letter!) ? -0.75 : 2.25;
}
