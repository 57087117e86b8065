import type { CloseFrame } from '../../format/tape.js';

/** How a socket ended, as its page saw it. `asked` is what the page sent, if it was the first to close. */
export interface Closing extends Required<CloseFrame> {
  wasClean: boolean;
  asked?: Required<CloseFrame>;
}

/** With no `closing`, it says that a socket is watched from now on. */
export interface CloseReport {
  url: string;
  closing?: Closing;
}

/**
 * Runs in the page, since CDP shows no close frames. It only listens. An app that took the constructor before this
 * ran is met when it first uses its socket.
 */
export function watchCloses(tell: (report: CloseReport) => void): void {
  const sockets = new WeakMap<WebSocket, Pick<Closing, 'asked'>>();
  const Original = WebSocket;
  let prototype = Original.prototype;
  while (!Object.hasOwn(prototype, 'close')) prototype = Object.getPrototypeOf(prototype) as WebSocket;

  function meet(socket: unknown): void {
    if (!(socket instanceof prototype.constructor) || sockets.has(socket as WebSocket)) return;
    const [known, { url }] = [{}, socket as WebSocket];
    sockets.set(socket as WebSocket, known);
    tell({ url });
    const onClose = (event: Event): void => {
      const { code, reason, wasClean } = event as CloseEvent;
      tell({ url, closing: { code, reason, wasClean, ...known } });
    };
    EventTarget.prototype.addEventListener.call(socket, 'close', onClose, true);
  }

  function meeting<Method extends (...args: never[]) => unknown>(method: Method): Method {
    return new Proxy(method, { apply: (target, socket, args) => (meet(socket), Reflect.apply(target, socket, args)) });
  }

  for (const name of ['onopen', 'onmessage', 'onerror', 'onclose', 'send']) {
    const member = Object.getOwnPropertyDescriptor(prototype, name);
    const part = name === 'send' ? 'value' : 'set';
    if (member?.[part]) Object.defineProperty(prototype, name, { [part]: meeting(member[part]) });
  }
  if (!Object.hasOwn(prototype, 'addEventListener')) {
    Object.defineProperty(prototype, 'addEventListener', {
      configurable: true,
      writable: true,
      // Looked up late, for the libraries that wrap it.
      value(this: EventTarget, ...args: Parameters<EventTarget['addEventListener']>): void {
        EventTarget.prototype.addEventListener.apply(this, args);
      },
    });
  }
  prototype.addEventListener = meeting(Reflect.get(prototype, 'addEventListener'));
  prototype.close = new Proxy(Reflect.get(prototype, 'close'), {
    apply(target, socket: WebSocket, args: [number?, string?]): void {
      meet(socket);
      const [known, isFirst] = [sockets.get(socket), socket.readyState < Original.CLOSING];
      Reflect.apply(target, socket, args);
      const [code, reason = ''] = args;
      if (known && isFirst) known.asked = { code: code ?? (reason ? 1000 : 1005), reason };
    },
  });
  globalThis.WebSocket = new Proxy(Original, {
    construct(target, args, newTarget): WebSocket {
      const socket = Reflect.construct(target, args, newTarget) as WebSocket;
      meet(socket);
      return socket;
    },
  });
  if (prototype.constructor === Original) prototype.constructor = WebSocket;
}
