/// The lifecycle of `playwright-faults tap`: a connection to Chrome, two tabs, the streams of one exposed endpoint,
/// and the renderer's latest request. Each state is one in which all that was under way has arrived.
module mirror {
  pure val MAX_STREAMS = 3
  pure val MAX_CHUNKS = 3

  /// "live", "complete", or "cut" when its tab, or our view of it, went. A spent one is only played for want of another.
  type Stream = { state: str, chunks: int, isSpent: bool }

  /// "none", "waiting", "playing", "complete", "broken", "refused", or "dropped": ended somehow, with the connection.
  type Request = { state: str, stream: int, chunks: int }

  type Controller = {
    isConnected: bool,
    // A tab is "none" until it is chosen, then "open", then "closed".
    source: str,
    renderer: str,
    streams: List[Stream],
    request: Request,
    // History: how many chunks the source has ever received in our view.
    received: int,
  }

  var controller: Controller

  pure val NO_REQUEST: Request = { state: "none", stream: -1, chunks: 0 }

  pure def hasSource(d: Controller): bool = d.isConnected and d.source == "open"
  pure def hasRenderer(d: Controller): bool = d.isConnected and d.renderer == "open"
  pure def isOpen(r: Request): bool = r.state.in(Set("waiting", "playing"))
  pure def isStreaming(d: Controller): bool = d.streams.indices().exists(i => d.streams[i].state == "live")

  pure def withLive(d: Controller, change: Stream => Stream): Controller =
    { ...d, streams: d.streams.foldl([], (rest, s) => rest.append(if (s.state == "live") change(s) else s)) }

  pure def cut(d: Controller): Controller = d.withLive(s => { ...s, state: "cut" })

  /// The first stream that fits, or -1.
  pure def first(d: Controller, fits: Stream => bool): int =
    range(0, d.streams.length()).foldl(-1, (found, i) => if (found < 0 and fits(d.streams[i])) i else found)

  /// A waiting request gets the live stream, or else the oldest new one. With no source to wait for, it gets the last.
  pure def paired(d: Controller): Controller = {
    val live = d.first(s => not(s.isSpent) and s.state == "live")
    val fresh = if (live >= 0) live else d.first(s => not(s.isSpent))
    val chosen = if (fresh >= 0 or hasSource(d)) fresh else d.streams.length() - 1
    if (d.request.state != "waiting" or (chosen < 0 and hasSource(d))) d
    else if (chosen < 0) { ...d, request: { ...NO_REQUEST, state: "refused" } }
    else {
      ...d,
      request: { state: "playing", stream: chosen, chunks: 0 },
      streams: range(0, d.streams.length()).foldl([], (rest, i) =>
        rest.append({ ...d.streams[i], isSpent: d.streams[i].isSpent or i <= chosen })),
    }
  }

  pure def delivered(d: Controller): Controller =
    if (d.request.state != "playing") d
    else {
      val stream = d.streams[d.request.stream]
      val state = Map("live" -> "playing", "complete" -> "complete", "cut" -> "broken").get(stream.state)
      { ...d, request: { ...d.request, state: state, chunks: stream.chunks } }
    }

  action become(d: Controller): bool = controller' = d.paired().delivered()

  action init =
    controller' = { isConnected: true, source: "none", renderer: "none", streams: [], request: NO_REQUEST, received: 0 }

  action openSource = all { controller.isConnected, controller.source != "open", become({ ...controller, source: "open" }) }

  action openRenderer = all { controller.isConnected, controller.renderer != "open", become({ ...controller, renderer: "open" }) }

  action startStream = all {
    hasSource(controller), not(isStreaming(controller)), controller.streams.length() < MAX_STREAMS,
    become({
      ...controller,
      streams: controller.streams.append({ state: "live", chunks: 1, isSpent: false }),
      received: controller.received + 1,
    }),
  }

  action sendChunk = all {
    controller.first(s => s.state == "live" and s.chunks < MAX_CHUNKS) >= 0,
    become({ ...controller.withLive(s => { ...s, chunks: s.chunks + 1 }), received: controller.received + 1 }),
  }

  action endStream = all { isStreaming(controller), become(controller.withLive(s => { ...s, state: "complete" })) }

  action ask = all {
    hasRenderer(controller), not(isOpen(controller.request)),
    become({ ...controller, request: { ...NO_REQUEST, state: "waiting" } }),
  }

  action closeSource = all { controller.source == "open", become({ ...cut(controller), source: "closed" }) }

  action closeRenderer = all { controller.renderer == "open", become({ ...controller, renderer: "closed", request: NO_REQUEST }) }

  action loseChrome = all {
    controller.isConnected,
    val after = Map("waiting" -> "dropped", "playing" -> "broken")
    val request = if (isOpen(controller.request)) { ...controller.request, state: after.get(controller.request.state) } else controller.request
    become({ ...cut(controller), isConnected: false, request: request }),
  }

  /// The tabs that are still open are taken up again.
  action reconnect = all { not(controller.isConnected), become({ ...controller, isConnected: true }) }

  action step = any {
    openSource, openRenderer, startStream, sendChunk, endStream, ask, closeSource, closeRenderer, loseChrome, reconnect,
  }

  /// Whatever closes, every chunk that was seen is still there.
  val keepsWhatWasRecorded = controller.streams.foldl(0, (sum, s) => sum + s.chunks) == controller.received

  /// No stream says "live" when no more can come of it.
  val noOrphanStream = isStreaming(controller) implies hasSource(controller)

  /// The renderer never waits for what cannot come.
  val noHangingRequest = isOpen(controller.request) implies hasSource(controller) and hasRenderer(controller)

  /// A response ends cleanly only with the whole of a stream that did.
  val noSilentLoss = controller.request.state == "complete" implies {
    val stream = controller.streams[controller.request.stream]
    stream.state == "complete" and stream.chunks == controller.request.chunks
  }

  val invariants = keepsWhatWasRecorded and noOrphanStream and noHangingRequest and noSilentLoss
}
