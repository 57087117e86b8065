/** What a page says of one of its sockets. */
export type SocketReport = { id: number } & (
  | { type: 'new'; url: string; protocols: string[]; origin: string }
  | { type: 'message' }
  | { type: 'close'; code: number; reason: string }
);

/** What happens to one. `pass` sends it to the network. */
export type SocketEvent =
  | { type: 'pass' }
  | { type: 'open'; protocol: string }
  | { type: 'message'; data: string; isBase64: boolean }
  | { type: 'close'; code: number; reason: string; wasClean: boolean };

export type SocketOrder = (SocketEvent & { id: number }) | { type: 'stop' };

/**
 * Runs in the page. CDP cannot redirect a WebSocket, and the page's Content Security Policy may forbid any address of
 * ours. So a new socket is a stand-in: it is played over CDP, or speaks for a real one if it is not for the tape.
 */
export function standInForSockets(tell: (report: SocketReport) => void): (order: SocketOrder) => Promise<void> {
  interface State {
    id: number;
    socket: WebSocket;
    url: string;
    protocols: string[];
    readyState: number;
    protocol: string;
    binaryType: BinaryType;
    handlers: Map<string, unknown>;
    isTaken?: boolean;
    real?: WebSocket;
  }
  const [CONNECTING, OPEN, CLOSING, CLOSED] = [0, 1, 2, 3];
  const EVENTS = ['open', 'message', 'error', 'close'];
  const LOST = { type: 'close', code: 1006, reason: '', wasClean: false } as const;
  const { origin } = globalThis;
  const states = new WeakMap<object, State>();
  const unclosed = new Map<number, State>();
  let [lastId, isOn] = [0, true];

  // If the page has put a subclass in the constructor's place, we go below it.
  let [Original, subclass]: [typeof WebSocket, object?] = [WebSocket];
  while ('CLOSING' in Object.getPrototypeOf(Original))
    [subclass, Original] = [Original, Object.getPrototypeOf(Original)];
  const { prototype } = Original;
  // A mock, such as that of `routeWebSocket`, knows no policy.
  const isMock = !Object.hasOwn(prototype, 'readyState');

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
      state.real.addEventListener(type, (event) => {
        const Kind = event.constructor as typeof Event;
        state.socket.dispatchEvent(new Kind(type, event));
      });
    }
  }

  function happen(state: State, event: SocketEvent): void {
    const { socket, readyState } = state;
    if (event.type === 'pass' && readyState === CONNECTING) pass(state);
    if (event.type === 'open' && readyState === CONNECTING) {
      Object.assign(state, { readyState: OPEN, protocol: event.protocol, isTaken: true });
      socket.dispatchEvent(new Event('open'));
    }
    if (event.type === 'message' && readyState === OPEN) {
      const bytes = event.isBase64 && Uint8Array.from(atob(event.data), (char) => char.charCodeAt(0));
      const data = !bytes ? event.data : state.binaryType === 'blob' ? new Blob([bytes]) : bytes.buffer;
      socket.dispatchEvent(new MessageEvent('message', { data, origin: new URL(state.url).origin }));
    }
    if (event.type === 'close' && readyState !== CLOSED) {
      state.readyState = CLOSED;
      unclosed.delete(state.id);
      if (!state.isTaken) socket.dispatchEvent(new Event('error'));
      socket.dispatchEvent(new CloseEvent('close', state.isTaken ? event : LOST));
    }
  }

  function send(state: State, ...args: Parameters<WebSocket['send']>): void {
    if (state.real) return state.real.send(...args);
    if (state.readyState === CONNECTING)
      throw new DOMException(
        "Failed to execute 'send' on 'WebSocket': Still in CONNECTING state.",
        'InvalidStateError',
      );
    if (state.readyState === OPEN) tell({ id: state.id, type: 'message' });
  }

  function close(state: State, ...args: Parameters<WebSocket['close']>): void {
    if (state.real) return state.real.close(...args);
    const [code, reason] = [args[0] === undefined ? undefined : Number(args[0]), String(args[1] ?? '')];
    const failure = "Failed to execute 'close' on 'WebSocket': The close";
    if (code !== undefined && code !== 1000 && !(code >= 3000 && code <= 4999))
      throw new DOMException(`${failure} code must be either 1000, or between 3000 and 4999.`, 'InvalidAccessError');
    if (new Blob([reason]).size > 123)
      throw new DOMException(`${failure} reason must not be greater than 123 UTF-8 bytes.`, 'SyntaxError');
    if (state.readyState >= CLOSING) return;
    if (state.readyState === CONNECTING) void later(() => happen(state, LOST));
    state.readyState = CLOSING;
    tell({ id: state.id, type: 'close', code: code ?? (reason ? 1000 : 1005), reason });
  }

  function setHandler({ socket, handlers }: State, type: string, handler: unknown): void {
    if (!handlers.has(type))
      socket.addEventListener(type, (event) => (handlers.get(type) as EventListener | null)?.call(socket, event));
    handlers.set(type, typeof handler === 'function' ? handler : null);
  }

  type Member = (state: State, ...args: never[]) => unknown;
  const members: Record<string, { value?: Member; get?: Member; set?: Member }> = {
    send: { value: send },
    close: { value: close },
    url: { get: (state) => state.url },
    readyState: { get: (state) => (state.real ?? state).readyState },
    protocol: { get: (state) => (state.real ?? state).protocol },
    extensions: { get: ({ real }) => real?.extensions ?? '' },
    bufferedAmount: { get: ({ real }) => real?.bufferedAmount ?? 0 },
    binaryType: {
      get: (state) => (state.real ?? state).binaryType,
      set: (state, type: string) =>
        ['blob', 'arraybuffer'].includes(type) && Reflect.set(state.real ?? state, 'binaryType', type),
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
      const theirs = (before?.[part as 'value'] ?? (() => {})) as () => unknown;
      const apply = (_: unknown, socket: object, args: never[]): unknown =>
        states.has(socket) ? ours(states.get(socket)!, ...args) : Reflect.apply(theirs, socket, args);
      return [part, new Proxy(theirs, { apply })];
    });
    if (before) Object.defineProperty(prototype, name, Object.fromEntries(parts) as PropertyDescriptor);
    else ownMembers[name] = Object.fromEntries(parts) as PropertyDescriptor;
  }

  /** Nothing if the real constructor would throw. */
  function requestOf([address, offered = []]: unknown[]): Pick<State, 'url' | 'protocols'> | undefined {
    const base = 'document' in globalThis ? document.baseURI : location.href;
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
      return Reflect.construct(prototype.constructor, [url, ['x', 'x']], newTarget) as WebSocket;
    } catch {
      return undefined;
    }
  }

  const StandIn = new Proxy(Original, {
    construct(target, args: unknown[], newTarget): WebSocket {
      const request = isOn && args.length > 0 && requestOf(args);
      if (!request) return Reflect.construct(target, args, newTarget) as WebSocket;
      const failed = !isMock && forbidden(request.url, newTarget);
      if (failed) return failed;
      const socket = Object.defineProperties(Reflect.construct(EventTarget, [], newTarget) as WebSocket, ownMembers);
      const id = ++lastId;
      const state: State = {
        ...request,
        id,
        socket,
        readyState: CONNECTING,
        protocol: '',
        binaryType: 'blob',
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
    if (order.type !== 'stop') return later(() => unclosed.has(order.id) && happen(unclosed.get(order.id)!, order));
    isOn = false;
    return later(() => unclosed.forEach((state) => happen(state, state.isTaken ? LOST : { type: 'pass' })));
  };
}
