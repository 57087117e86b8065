export { Chat, useChat } from '@ai-sdk/react';
export { default as DOMPurify } from 'dompurify';
export { default as htm } from 'htm';
export { marked } from 'marked';
export { createElement, useState } from 'react';
export { createRoot } from 'react-dom/client';
