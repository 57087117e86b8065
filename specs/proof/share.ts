import { aNumber } from '../../src/base/options.js';

const SHARE = Number(process.env.PROOF_SHARE ?? 1);
aNumber(0, 1)(SHARE, 'PROOF_SHARE');

/** How many of `amount` runs or seeds to do. PROOF_SHARE=0.1 does a tenth, rounded up. */
export const shareOf = (amount: number) => Math.ceil(amount * SHARE);
