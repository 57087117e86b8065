import type { Finding } from '../format/finding.js';

export const CUT_SHORT = 'Shrinking was cut short, so this is the smallest plan so far.';

/** The findings of a campaign that will shrink no more. */
export function cutShort(findings: readonly Finding[]): Finding[] {
  return findings.map((finding) =>
    finding.isShrunk ? finding : { ...finding, isShrunk: true, note: finding.note ?? CUT_SHORT },
  );
}
