export * from '../format/tokens.js';
