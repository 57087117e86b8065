const CHOSEN = new RegExp(process.env.DESIGNS ?? '');

/** Whether a proof is to run the design of this name. `DESIGNS='^fields|random-7$'` narrows them. */
export const isChosen = (name: string) => CHOSEN.test(name);
