export { UI_MESSAGE_STREAM_HEADERS, convertToModelMessages, generateId, jsonSchema, stepCountIs, streamText } from 'ai';
export { MockLanguageModelV3, simulateReadableStream } from 'ai/test';
