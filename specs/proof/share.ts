const SHARE = Number(process.env.PROOF_SHARE || 1);
// With a share of 0, a gate that counts seeds would pass on none.
if (!(SHARE > 0 && SHARE <= 1))
  throw new Error(`PROOF_SHARE must be above 0 and at most 1, but is "${process.env.PROOF_SHARE}".`);

/** How many of `amount` runs or seeds to do. PROOF_SHARE=0.1 does a tenth, rounded up. */
export const shareOf = (amount: number) => Math.ceil(amount * SHARE);
