/** For an error that changes nothing, as of a command to a target that may go at any moment. */
export function noop(): void {}
