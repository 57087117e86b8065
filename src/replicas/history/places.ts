import { isRecord } from '../../base/options.js';
import { tokensIn } from '../../base/tokens.js';
import type { Json } from '../../format/codec.js';

/** A path in a state, such as `['.cards', '[7]', '.title']`. An item goes by its id, or else is `[*]`. `.*` is any key. */
export type Place = readonly string[];

export const ANY_ITEM = '[*]';
const ANY_KEY = '.*';
// As in "title=hello", which is a field in all but name.
const LABELLED = /^([\w .-]{1,40})=/;
const ID_FIELDS = ['id', '_id', 'uuid', 'key'];

export interface Change {
  /** `filled` had no value before. `moved` is a list with its items in another order. */
  kind: 'added' | 'filled' | 'changed' | 'removed' | 'moved';
  place: Place;
  before?: Json;
  after?: Json;
  /** For an item that was removed: how many its list had. */
  among?: number;
}

type Children = [step: string, value: Json][];

/** Undefined for a value that is one place, as a string is. */
function childrenOf(json: Json): Children | undefined {
  if (typeof json !== 'object' || json === null) return undefined;
  if (Array.isArray(json)) return itemsOf(json);
  if (json.$type === 'Set') return itemsOf(json.value as Json[]);
  if (json.$type === 'Map' || json.$type === 'object')
    return (json.value as [Json, Json][]).map(([key, value]) => [`.${textOf(key)}`, value]);
  return '$type' in json ? undefined : Object.entries(json).map(([key, value]) => [`.${key}`, value]);
}

function itemsOf(items: readonly Json[]): Children {
  for (const field of ID_FIELDS) {
    const ids = items.map((item) => (item as Record<string, Json | undefined> | null)?.[field]);
    const areIds = ids.every((id) => typeof id === 'string' || typeof id === 'number');
    if (areIds && new Set(ids).size === ids.length) return items.map((item, index) => [`[${ids[index]}]`, item]);
  }
  const labels = items.map((item) => (typeof item === 'string' ? LABELLED.exec(item)?.[1] : undefined));
  const hasLabels =
    labels.every((label) => label && tokensIn(label).length === 0) && new Set(labels).size === labels.length;
  return items.map((item, index) => [hasLabels ? `[${labels[index]}]` : ANY_ITEM, item]);
}

function textOf(json: Json | undefined): string {
  return typeof json === 'string' ? json : (JSON.stringify(json) ?? '');
}

/** Each key and each value that has no parts, as text, with its place. */
export function textsIn(json: Json, place: Place = [], texts: [text: string, place: Place][] = []): typeof texts {
  const children = childrenOf(json);
  if (!children) texts.push([textOf(json), place]);
  for (const [step, value] of children ?? []) {
    const below = [...place, step];
    if (!isItem(step)) texts.push([step.slice(1), below]);
    textsIn(value, below, texts);
  }
  return texts;
}

/** The length of the longest list at a place. */
export function lengthAt(json: Json, [step, ...rest]: Place): number {
  const children = childrenOf(json) ?? [];
  if (step === undefined) return children.length;
  return Math.max(0, ...children.filter(([own]) => own === step).map(([, value]) => lengthAt(value, rest)));
}

/** How often a list has an item: the one with the place's id, or else one equal to `item`. */
export function countOfItem(json: Json, [step, ...rest]: Place, item: Json): number {
  const matching = (childrenOf(json) ?? []).filter(([own]) => own === step);
  if (rest.length > 0) return matching.reduce((sum, [, value]) => sum + countOfItem(value, rest, item), 0);
  return matching.filter(([, value]) => step !== ANY_ITEM || JSON.stringify(value) === JSON.stringify(item)).length;
}

export function changesBetween(before: Json, after: Json, place: Place = []): Change[] {
  if (JSON.stringify(before) === JSON.stringify(after)) return [];
  const [old, now] = [childrenOf(before), childrenOf(after)];
  if (!old || !now) return [{ kind: before === '' || before === null ? 'filled' : 'changed', place, before, after }];

  const keyOf = ([step, value]: Children[number]): string => (step === ANY_ITEM ? JSON.stringify(value) : step);
  const unmatched = new Map<string, number[]>();
  now.forEach((child, index) => unmatched.set(keyOf(child), [...(unmatched.get(keyOf(child)) ?? []), index]));
  const matches = old.map((child) => unmatched.get(keyOf(child))?.shift());
  const added = new Set([...unmatched.values()].flat());

  const changes = old.flatMap(([step, value], index): Change[] => {
    // A server has replaced its temporary id.
    const isRenamed = (other: number): boolean => withoutId(now[other]![1]) === withoutId(value) && added.delete(other);
    if (
      matches[index] === undefined &&
      isItem(step) &&
      tokensIn(withoutId(value)).length > 0 &&
      [...added].some(isRenamed)
    )
      return [];
    // An item with no id that stands where another stood is most likely that one, edited.
    const match = matches[index] ?? (step === ANY_ITEM && added.delete(index) ? index : undefined);
    if (match !== undefined) return changesBetween(value, now[match]![1], [...place, step]);
    return [{ kind: 'removed', place: [...place, step], before: value, among: old.length }];
  });
  for (const index of added) changes.push({ kind: 'added', place: [...place, now[index]![0]], after: now[index]![1] });
  const kept = matches.filter((match) => match !== undefined);
  const isMoved = isItem(old[0]?.[0] ?? '') && kept.some((match, index) => match < (kept[index - 1] ?? -1));
  return isMoved ? [...changes, { kind: 'moved', place: [...place, ANY_ITEM] }] : changes;
}

function withoutId(item: Json): string {
  return JSON.stringify(isRecord(item) ? Object.entries(item).filter(([key]) => !ID_FIELDS.includes(key)) : item);
}

export function isItem(step: string): boolean {
  return step.startsWith('[');
}

export type SameStep = (one: string, other: string) => boolean;

/** Whether a change at `outer` can touch what is at `inner`. */
export function covers(outer: Place, inner: Place, isSame: SameStep = () => false): boolean {
  const fits = (one: string, other?: string): boolean =>
    other !== undefined &&
    (one === other || isSame(one, other) || (isItem(one) === isItem(other) && (isWild(one) || isWild(other))));
  const fitsFrom = (start: number, innerStart: number): boolean =>
    outer.slice(start).every((step, index) => fits(step, inner[innerStart + index]));
  if (fitsFrom(0, 0)) return true;
  // An item keeps its id when it moves to another list.
  const item = outer.findLastIndex((step) => isItem(step) && !isWild(step));
  return item >= 0 && inner.includes(outer[item]!) && fitsFrom(item, inner.indexOf(outer[item]!));
}

export function overlaps(one: Place, other: Place, isSame?: SameStep): boolean {
  return covers(one, other, isSame) || covers(other, one, isSame);
}

function isWild(step: string): boolean {
  return step === ANY_ITEM || step === ANY_KEY;
}

/** The same place in any run: without its ids, and without keys that look like ids. */
export function general(place: Place): Place {
  return place.map((step) => {
    if (isItem(step)) return ANY_ITEM;
    return /\d/.test(step) || step.length > 16 || tokensIn(step).length > 0 ? ANY_KEY : step;
  });
}

/** Any item of the list, or any key of the map, that this place is one of. */
export function withSiblings(place: Place): Place {
  return place.length === 0 ? place : place.with(-1, isItem(place.at(-1)!) ? ANY_ITEM : ANY_KEY);
}

/** The general places of an action's earlier runs, widened to take in those of one more. */
export function merged(earlier: readonly Place[], latest: readonly Place[]): Place[] {
  const places = [...earlier];
  for (const place of latest.map(general)) {
    if (places.some((each) => includes(each, place))) continue;
    // One that this run has too is a second place of the action's, and not the same one with another key.
    const twin = earlier.findIndex(
      (each) =>
        each.length === place.length &&
        each.every((step, index) => isItem(step) === isItem(place[index]!)) &&
        !latest.some((other) => covers(each, other)),
    );
    if (twin < 0) places.push(place);
    else places[twin] = places[twin]!.map((step, index) => (step === place[index] ? step : ANY_KEY));
  }
  return places;
}

function includes(outer: Place, inner: Place): boolean {
  return outer.every((step, index) => step === inner[index] || (step === ANY_KEY && inner[index]?.startsWith('.')));
}

export function isSamePlace(one: Place, other: Place): boolean {
  return one.length === other.length && one.every((step, index) => step === other[index]);
}

export function placeInWords(place: Place): string {
  return place.length === 0 ? 'the state as a whole' : `\`${place.join('').replace(/^\./, '')}\``;
}
