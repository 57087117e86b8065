export { default as htm } from 'htm';
export { createElement, useState } from 'react';
export { createRoot } from 'react-dom/client';
export { default as Markdown } from 'react-markdown';
export { EventSourceParserStream } from 'eventsource-parser/stream';
