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
  const CLOSING = 2;
  const sockets = new WeakMap<WebSocket, Pick<Closing, 'asked'>>();
  const listen = Function.call.bind(Reflect.get(EventTarget.prototype, 'addEventListener'));
  const Original = WebSocket;
  let base: WebSocket | undefined;

  /** Not through a subclass, whose getter may need fields that its constructor has yet to set. */
  const read = <Name extends 'url' | 'readyState'>(socket: WebSocket, name: Name): WebSocket[Name] =>
    Reflect.get(base!, name, socket) ?? socket[name];

  function meet(socket: WebSocket): void {
    if (!base?.isPrototypeOf(socket) || sockets.has(socket)) return;
    const [known, url] = [{}, read(socket, 'url')];
    sockets.set(socket, known);
    tell({ url });
    const onClose = ({ code, reason, wasClean }: CloseEvent): void =>
      tell({ url, closing: { code, reason, wasClean, ...known } });
    listen(socket, 'close', onClose, true);
  }

  function meeting<Method extends (...args: never[]) => unknown>(method: Method): Method {
    return new Proxy(method, { apply: (target, socket, args) => (meet(socket), Reflect.apply(target, socket, args)) });
  }

  /** Wraps the members of the class that this object's class comes from, below any subclass. */
  function watchClassOf(object: object | null): void {
    if (base) return;
    for (; object instanceof EventTarget; object = Object.getPrototypeOf(object) as object | null)
      if (Object.hasOwn(object, 'close')) base = object as WebSocket;
    if (base) wrapMembers(base);
  }

  function wrapMembers(prototype: WebSocket): void {
    for (const name of ['onopen', 'onmessage', 'onerror', 'onclose', 'binaryType', 'send']) {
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
          (Object.getPrototypeOf(prototype) as EventTarget).addEventListener.apply(this, args);
        },
      });
    }
    prototype.addEventListener = meeting(Reflect.get(prototype, 'addEventListener'));
    prototype.close = new Proxy(Reflect.get(prototype, 'close'), {
      apply(target, socket: WebSocket, args: [unknown?, unknown?]): void {
        meet(socket);
        const known = sockets.get(socket);
        const isFirst = known && read(socket, 'readyState') < CLOSING;
        Reflect.apply(target, socket, args);
        const [code, reason = ''] = args;
        if (isFirst) known.asked = { code: Number(code ?? (reason ? 1000 : 1005)), reason: String(reason) };
      },
    });
  }

  watchClassOf(Original.prototype);
  globalThis.WebSocket = new Proxy(Original, {
    construct(target, args, newTarget): WebSocket {
      const socket = Reflect.construct(target, args, newTarget) as WebSocket;
      // A function that wraps the constructor may have no prototype of use.
      watchClassOf(socket);
      meet(socket);
      return socket;
    },
  });
  if (base?.constructor === Original) base.constructor = WebSocket;
}
