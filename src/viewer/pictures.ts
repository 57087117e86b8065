import { parseTrace } from '../format/trace-reader.js';
import { timelineHtml } from './html.js';
import { Timeline } from './model/timeline.js';
import { timelineSvg } from './svg.js';

/** Both pictures of a trace. `name` is its file's, for messages. */
export function picturesOf(trace: string, name: string, title?: string): { svg: string; html: string } {
  const timeline = new Timeline(parseTrace(trace, name));
  timeline.header.title ??= title;
  return { svg: timelineSvg(timeline), html: timelineHtml(trace, name, title) };
}
