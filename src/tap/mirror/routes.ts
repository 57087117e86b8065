import { type UrlPattern, urlMatcher } from '../../base/url-pattern.js';
import type { TapeStream } from '../../format/tape.js';

/** An endpoint of the source, exposed under a URL of the renderer. Patterns match with or without the query. */
export interface MirroredEndpoint {
  /** The source's request: a glob, a RegExp or a predicate, as in `page.route`. */
  from: UrlPattern;
  /** The renderer's request, with any method. */
  to: UrlPattern;
  /** Only the source's requests with this method. Default: any. */
  method?: string;
}

export class Route {
  readonly isFrom: (url: URL) => boolean;
  readonly isTo: (url: URL) => boolean;

  /** `onError` gets what a user's predicate throws. */
  constructor(
    readonly endpoint: MirroredEndpoint,
    onError: (error: unknown) => void,
  ) {
    this.isFrom = matcherOf(endpoint.from, onError);
    this.isTo = matcherOf(endpoint.to, onError);
  }

  carries({ method, url }: TapeStream): boolean {
    return (this.endpoint.method?.toUpperCase() ?? method) === method && this.isFrom(new URL(url!));
  }
}

function matcherOf(pattern: UrlPattern, onError: (error: unknown) => void): (url: URL) => boolean {
  // The two pages are on different origins, so a path is on any origin, and not on `baseURL`.
  const matches = urlMatcher(pattern);
  return (url) => {
    try {
      return matches(url) || (typeof pattern === 'string' && matches(new URL(url.origin + url.pathname)));
    } catch (error) {
      onError(error);
      return false;
    }
  };
}
