export interface SocketMessage {
  type: 'message';
  data: string;
  isBase64: boolean;
}

/** What a page says of one of its sockets. */
export type SocketReport = { id: number } & (
  | { type: 'new'; url: string; protocols: string[]; origin: string }
  | SocketMessage
  | { type: 'close'; code: number; reason: string }
);

/** What happens to one. `pass` sends it to the network. */
export type SocketEvent =
  | { type: 'pass' }
  | { type: 'open'; protocol: string }
  | SocketMessage
  | { type: 'close'; code: number; reason: string; wasClean: boolean };

export type SocketOrder = { type: 'play'; id: number; events: SocketEvent[] } | { type: 'stop' };

/**
 * Runs in the page. CDP cannot redirect a WebSocket, and the page's Content Security Policy may forbid any address of
 * ours. So a new socket is a stand-in: it is played over CDP, or speaks for a real one if it is not for the tape.
 */
export function standInForSockets(tell: (report: SocketReport) => void): (order: SocketOrder) => Promise<unknown> {
  interface State {
    id: number;
    socket: WebSocket;
    url: string;
    protocols: string[];
    readyState: number;
    protocol: string;
    binaryType: BinaryType;
    bufferedAmount: number;
    handlers: Map<string, unknown>;
    isTaken?: boolean;
    real?: WebSocket;
    /** While a Blob is being read, what follows it waits for this. */
    told?: Promise<void>;
  }
  const [CONNECTING, OPEN, CLOSING, CLOSED] = [0, 1, 2, 3];
  const EVENTS = ['open', 'message', 'error', 'close'];
  const LOST = { type: 'close', code: 1006, reason: '', wasClean: false } as const;
  // The app may shadow these, as `const URL = …` does. What it wraps or overrides must not see our calls.
  const { origin, URL, Blob, Event, EventTarget, MessageEvent, CloseEvent, Promise, reportError } = globalThis;
  const listen = Function.call.bind(Reflect.get(EventTarget.prototype, 'addEventListener'));
  const dispatch = Function.call.bind(Reflect.get(EventTarget.prototype, 'dispatchEvent'));
  const encoder = new TextEncoder();
  const states = new WeakMap<object, State>();
  const unclosed = new Map<number, State>();
  let [lastId, isOn] = [0, true];

  // If the page has put a subclass in the constructor's place, we go below it.
  let [Original, subclass]: [typeof WebSocket, object?] = [WebSocket];
  while ('CLOSING' in Object.getPrototypeOf(Original))
    [subclass, Original] = [Original, Object.getPrototypeOf(Original)];
  const { prototype } = Original;
  const Native = prototype.constructor;
  // A mock, such as that of `routeWebSocket`, knows no policy, and the app's wrapper may not pass our question on.
  const isNative =
    Object.hasOwn(prototype, 'readyState') && Function.prototype.toString.call(Native).endsWith('{ [native code] }');

  /** As a task of its own, like a real socket's events. Fake timers do not touch this. */
  const tasks: (() => void)[] = [];
  const channel = new MessageChannel();
  channel.port1.onmessage = () => tasks.shift()!();
  function later(work: () => void): Promise<void> {
    channel.port2.postMessage(0);
    return new Promise((resolve) => tasks.push(() => (resolve(), work())));
  }

  function pass(state: State): void {
    unclosed.delete(state.id);
    try {
      state.real = new Original(state.url, state.protocols);
    } catch (error) {
      // As for `ws:` from a secure page.
      reportError(error);
      return happen(state, LOST);
    }
    state.real.binaryType = state.binaryType;
    for (const type of EVENTS) {
      listen(state.real, type, (event: Event) => {
        const Kind = event.constructor as typeof Event;
        dispatch(state.socket, new Kind(type, event));
      });
    }
  }

  function happen(state: State, event: SocketEvent): void {
    const { socket, readyState } = state;
    if (event.type === 'pass' && readyState === CONNECTING) pass(state);
    if (event.type === 'open' && readyState === CONNECTING) {
      Object.assign(state, { readyState: OPEN, protocol: event.protocol, isTaken: true });
      dispatch(socket, new Event('open'));
    }
    if (event.type === 'message' && readyState === OPEN) {
      const bytes = event.isBase64 && bytesOf(atob(event.data));
      const data = !bytes ? event.data : state.binaryType === 'blob' ? new Blob([bytes]) : bytes.buffer;
      dispatch(socket, new MessageEvent('message', { data, origin: new URL(state.url).origin }));
    }
    if (event.type === 'close' && readyState !== CLOSED) {
      state.readyState = CLOSED;
      unclosed.delete(state.id);
      if (!state.isTaken) dispatch(socket, new Event('error'));
      dispatch(socket, new CloseEvent('close', state.isTaken ? event : LOST));
    }
  }

  function bytesOf(latin1: string): Uint8Array<ArrayBuffer> {
    const bytes = new Uint8Array(latin1.length);
    for (let at = 0; at < bytes.length; at++) bytes[at] = latin1.charCodeAt(at);
    return bytes;
  }

  function sizeOf(data: unknown): number {
    if (data instanceof Blob) return data.size;
    return data instanceof ArrayBuffer || ArrayBuffer.isView(data)
      ? data.byteLength
      : encoder.encode(String(data)).length;
  }

  function send(state: State, data: unknown): void {
    if (state.readyState === CONNECTING)
      throw new DOMException(
        "Failed to execute 'send' on 'WebSocket': Still in CONNECTING state.",
        'InvalidStateError',
      );
    // An app may send until the buffer is full.
    const size = sizeOf(data);
    state.bufferedAmount += size;
    if (state.readyState !== OPEN) return;
    void later(() => (state.bufferedAmount -= size));
    const binary = (bytes: Uint8Array): SocketReport => ({
      id,
      type: 'message',
      data: base64Of(bytes),
      isBase64: true,
    });
    const { id } = state;
    if (data instanceof Blob)
      tellInOrder(
        state,
        data.arrayBuffer().then((bytes) => binary(new Uint8Array(bytes))),
      );
    else if (data instanceof ArrayBuffer) tellInOrder(state, binary(new Uint8Array(data)));
    else if (ArrayBuffer.isView(data)) tellInOrder(state, binary(new Uint8Array(data.buffer, data.byteOffset, size)));
    else tellInOrder(state, { id, type: 'message', data: String(data), isBase64: false });
  }

  function base64Of(bytes: Uint8Array): string {
    let latin1 = '';
    for (let at = 0; at < bytes.length; at += 0x2000) latin1 += String.fromCharCode(...bytes.subarray(at, at + 0x2000));
    return btoa(latin1);
  }

  function tellInOrder(state: State, report: SocketReport | Promise<SocketReport>): void {
    if (!state.told && 'id' in report) return tell(report);
    state.told = Promise.all([report, state.told]).then(([ready]) => tell(ready));
  }

  function close(state: State, ...args: Parameters<WebSocket['close']>): void {
    const [code, reason] = [args[0] === undefined ? undefined : Number(args[0]), String(args[1] ?? '')];
    const failure = "Failed to execute 'close' on 'WebSocket': The close";
    if (code !== undefined && code !== 1000 && !(code >= 3000 && code <= 4999))
      throw new DOMException(`${failure} code must be either 1000, or between 3000 and 4999.`, 'InvalidAccessError');
    if (sizeOf(reason) > 123)
      throw new DOMException(`${failure} reason must not be greater than 123 UTF-8 bytes.`, 'SyntaxError');
    if (state.readyState >= CLOSING) return;
    if (state.readyState === CONNECTING) void later(() => happen(state, LOST));
    state.readyState = CLOSING;
    tellInOrder(state, { id: state.id, type: 'close', code: code ?? (reason ? 1000 : 1005), reason });
  }

  function setHandler({ socket, handlers }: State, type: string, handler: unknown): void {
    if (!handlers.has(type))
      listen(socket, type, (event: Event) => (handlers.get(type) as EventListener | null)?.call(socket, event));
    handlers.set(type, typeof handler === 'function' ? handler : null);
  }

  type Member = (state: State, ...args: never[]) => unknown;
  const members: Record<string, { value?: Member; get?: Member; set?: Member }> = {
    send: { value: send },
    close: { value: close },
    url: { get: (state) => state.url },
    readyState: { get: (state) => state.readyState },
    protocol: { get: (state) => state.protocol },
    extensions: { get: () => '' },
    bufferedAmount: { get: (state) => state.bufferedAmount },
    binaryType: {
      get: (state) => state.binaryType,
      set: (state, type: string) => ['blob', 'arraybuffer'].includes(type) && Reflect.set(state, 'binaryType', type),
    },
  };
  for (const type of EVENTS) {
    members[`on${type}`] = {
      get: ({ handlers }) => handlers.get(type) ?? null,
      set: (state, handler: unknown) => setHandler(state, type, handler),
    };
  }
  // On the prototype, where libraries look for them and wrap them. A mock keeps some on each socket.
  const ownMembers: PropertyDescriptorMap = {};
  for (const [name, member] of Object.entries(members)) {
    const before = Object.getOwnPropertyDescriptor(prototype, name);
    const parts = Object.entries(member).map(([part, ours]) => {
      const theirs = (before?.[part as 'value'] ?? ownPart(name, part)) as () => unknown;
      function apply(_: unknown, socket: object, args: never[]): unknown {
        const state = states.get(socket);
        const isOurs = state && (!state.real || name.startsWith('on'));
        if (!isOurs) return Reflect.apply(theirs, state?.real ?? socket, args);
        if (isNative && before && part === 'value') callWrappers(theirs, socket, args);
        return ours(state, ...args);
      }
      return [part, new Proxy(theirs, { apply })];
    });
    if (before) Object.defineProperty(prototype, name, Object.fromEntries(parts) as PropertyDescriptor);
    else ownMembers[name] = Object.fromEntries(parts) as PropertyDescriptor;
  }

  /** Those from before this script, such as a test's spy on `send`. They end in the browser's method, which refuses us. */
  function callWrappers(method: () => unknown, socket: object, args: unknown[]): void {
    try {
      Reflect.apply(method, socket, args);
    } catch (error) {
      if (!String(error).endsWith('Illegal invocation')) throw error;
    }
  }

  /** Uses a member that the socket has, and the prototype has not. */
  function ownPart(name: string, part: string): (this: object, ...args: unknown[]) => unknown {
    return function (...args) {
      if (part === 'set') return Reflect.set(this, name, args[0]);
      return part === 'get' ? Reflect.get(this, name) : Reflect.apply(Reflect.get(this, name), this, args);
    };
  }

  /** Nothing if the real constructor would throw. */
  function requestOf([address, offered = []]: unknown[]): Pick<State, 'url' | 'protocols'> | undefined {
    const base = globalThis.document?.baseURI ?? globalThis.location.href;
    const url = [base, undefined].flatMap((each) =>
      URL.canParse(String(address), each) ? new URL(String(address), each).href : [],
    )[0];
    const isList = typeof offered === 'object' && offered !== null && Symbol.iterator in offered;
    const protocols = (isList ? [...(offered as unknown[])] : [offered]).map(String);
    const areValid = protocols.every(
      (each, at) => /^[\w!#$%&'*+.^`|~-]+$/.test(each) && protocols.indexOf(each) === at,
    );
    return url && /^(ws|http)s?:[^#]*$/.test(url) && areValid
      ? { url: url.replace(/^http/, 'ws'), protocols }
      : undefined;
  }

  /**
   * The real socket, failed as it should, if the policy forbids the URL. Chromium asks the policy first, and then
   * throws for the repeated subprotocol, so nothing is sent either way.
   */
  function forbidden(url: string, newTarget: NewableFunction): WebSocket | undefined {
    try {
      return Reflect.construct(Native, [url, ['x', 'x']], newTarget) as WebSocket;
    } catch {
      return undefined;
    }
  }

  const StandIn = new Proxy(Original, {
    construct(target, args: unknown[], newTarget): WebSocket {
      const request = isOn && args.length > 0 && requestOf(args);
      if (!request) return Reflect.construct(target, args, newTarget) as WebSocket;
      const failed = isNative && forbidden(request.url, newTarget);
      if (failed) return failed;
      // A function that wraps the constructor may have no prototype of use.
      const Kind = newTarget.prototype instanceof EventTarget ? newTarget : EventTarget;
      const socket = Object.defineProperties(Reflect.construct(EventTarget, [], Kind) as WebSocket, ownMembers);
      const id = ++lastId;
      const state: State = {
        ...request,
        id,
        socket,
        readyState: CONNECTING,
        protocol: '',
        binaryType: 'blob',
        bufferedAmount: 0,
        handlers: new Map(),
      };
      states.set(socket, state);
      unclosed.set(id, state);
      tell({ id, type: 'new', ...request, origin });
      return socket;
    },
  });
  if (subclass) Object.setPrototypeOf(subclass, StandIn);
  else globalThis.WebSocket = StandIn;
  if (prototype.constructor === Original) prototype.constructor = StandIn;

  return (order) => {
    if (order.type === 'play') {
      const { id, events } = order;
      return Promise.all(events.map((event) => later(() => unclosed.has(id) && happen(unclosed.get(id)!, event))));
    }
    isOn = false;
    return later(() => unclosed.forEach((state) => happen(state, state.isTaken ? LOST : { type: 'pass' })));
  };
}
