import { parseTrace } from '../format/trace-reader.js';
import { timelineHtml } from './html.js';
import { Timeline } from './model/timeline.js';
import { timelineSvg } from './svg.js';

/** Both pictures of a trace. `name` is its file's, for messages. */
export function picturesOf(trace: string, name: string): { svg: string; html: string } {
  return { svg: timelineSvg(new Timeline(parseTrace(trace, name))), html: timelineHtml(trace, name) };
}
