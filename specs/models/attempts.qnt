/// The attempts of one test with one campaign: search, shrink and confirm, spread over Playwright's retries.
/// It models src/search/attempts.ts, fixtures/attempt.ts and fixtures/campaigns.ts, and the runner around them.
module attempts {
  pure val CAMPAIGN_RETRIES = 2

  type Test = {
    // Declared with test.replicas, test.tap or test.sim, outside a serial group.
    hasOurRetries: bool,
    // The project's own `retries`.
    usersRetries: int,
    retry: int,
    // Where the attempt is: "start", "body", "searching", "deciding", "shrinking", "confirming", "throwing",
    // "teardown"; or "over", when no attempt follows.
    at: str,
    // The violation in the journal, which outlives a worker: "none", "found", "shrinking", "minimized", "reported".
    phase: str,
    // In this attempt: fuzz has thrown the violation at the body; the body's outcome; the report is attached.
    hasThrown: bool,
    body: str,
    hasReport: bool,
    // How each finished attempt ended: "passed", "skipped", "failed" or "died".
    results: List[str],
    // History, for the invariants.
    violations: int,
    shrinks: int,
    lastFreshStart: int,
    isCaughtOnPurpose: bool,
  }

  var test: Test

  pure def retriesLeft(t: Test): int = if (t.hasOurRetries) CAMPAIGN_RETRIES - t.retry else 0

  pure def nextMove(t: Test): str =
    if (t.phase == "found" and retriesLeft(t) < CAMPAIGN_RETRIES) "shrink"
    else if (retriesLeft(t) > 0) "defer"
    else "report"

  /// The runner: it tries again after a failure, and a pass or a skip is final.
  pure def ended(t: Test, result: str): Test = {
    val retries = if (t.hasOurRetries) CAMPAIGN_RETRIES else t.usersRetries
    val willRetry = result.in(Set("failed", "died")) and t.retry < retries
    { ...t, results: t.results.append(result), at: if (willRetry) "start" else "over" }
  }

  action init = {
    nondet hasOurRetries = Set(true, false).oneOf()
    nondet usersRetries = 0.to(2).oneOf()
    test' = {
      hasOurRetries: hasOurRetries, usersRetries: usersRetries, retry: 0, at: "start", phase: "none",
      hasThrown: false, body: "passed", hasReport: false, results: [],
      violations: 0, shrinks: 0, lastFreshStart: 0, isCaughtOnPurpose: false,
    }
  }

  /// The fixture's set-up. It fails at once if an earlier attempt has settled the verdict.
  action begin = all {
    test.at == "start",
    val t = { ...test, retry: test.results.length(), hasThrown: false, body: "passed", hasReport: false }
    val isSurplus = t.hasOurRetries and t.phase == "none" and t.retry > t.usersRetries
    test' =
      if (t.phase == "reported") ended({ ...t, hasReport: true }, "failed")
      else if (isSurplus) ended(t, "failed")
      else { ...t, at: "body", lastFreshStart: if (t.phase == "none") t.retry else t.lastFreshStart },
  }

  /// The body ends before it gets to its campaign.
  action leaveEarly = {
    nondet outcome = Set("passed", "skipped", "failed").oneOf()
    all { test.at == "body", test' = { ...test, at: "teardown", body: outcome } }
  }

  action callFuzz = all {
    test.at == "body",
    test' = {
      ...test,
      at: if (test.phase == "none") "searching" else "deciding",
      // Shrinking that was cut short is not tried again.
      phase: if (test.phase == "shrinking") "minimized" else test.phase,
    },
  }

  action findNothing = all { test.at == "searching", test' = { ...test, at: "teardown" } }

  action findViolation = all {
    test.at == "searching",
    test' = { ...test, at: "deciding", phase: "found", violations: test.violations + 1 },
  }

  action decide = all {
    test.at == "deciding",
    test' =
      if (nextMove(test) == "shrink") { ...test, at: "shrinking", phase: "shrinking", shrinks: test.shrinks + 1 }
      else if (nextMove(test) == "defer") { ...test, at: "throwing", hasThrown: true }
      else { ...test, at: "confirming" },
  }

  action finishShrinking = all { test.at == "shrinking", test' = { ...test, at: "deciding", phase: "minimized" } }

  /// The replay in view. Whether the violation repeats makes no difference.
  action confirm = {
    nondet repeats = Set(true, false).oneOf()
    all {
      test.at == "confirming",
      test' = { ...test, at: "throwing", phase: "reported", hasThrown: true, hasReport: true },
    }
  }

  action letThrough = all { test.at == "throwing", test' = { ...test, at: "teardown", body: "failed" } }

  /// The body catches what fuzz threw. Only the whole report, in a first attempt, can be caught for good.
  action swallow = all {
    test.at == "throwing",
    test' = { ...test, at: "teardown", isCaughtOnPurpose: test.phase == "reported" and test.retry == 0 },
  }

  val isBusy = test.at.in(Set("searching", "shrinking", "confirming"))

  action timeOut = all { isBusy, test' = { ...test, at: "teardown", body: "failed" } }

  /// No teardown runs.
  action die = all { isBusy, test' = ended(test, "died") }

  /// The fixture's teardown. It throws if there is a violation that the body did not fail on.
  action tearDown = all {
    test.at == "teardown",
    val isSettled = test.hasThrown and (test.body == "failed" or (test.phase == "reported" and test.retry == 0))
    val isOwed = test.phase != "none" and not(isSettled)
    test' = if (isOwed) ended({ ...test, hasReport: true }, "failed") else ended(test, test.body),
  }

  action step = any {
    begin, leaveEarly, callFuzz, findNothing, findViolation, decide, finishShrinking, confirm,
    letThrough, swallow, timeOut, die, tearDown,
  }

  val isOver = test.at == "over"
  val lastResult = if (test.results == []) "none" else test.results[test.results.length() - 1]

  /// A violation once seen never ends green. Playwright exits 0 if the last attempt passed or was skipped.
  val redStaysRed =
    isOver and test.violations > 0 and not(test.isCaughtOnPurpose) implies lastResult.in(Set("failed", "died"))

  /// The last attempt has the report, unless its worker died.
  val endsWithReport = isOver and test.violations > 0 and lastResult != "died" implies test.hasReport

  /// A retry goes on with the violation: it does not search, or shrink, a second time.
  val worksOnce = test.violations <= 1 and test.shrinks <= 1

  /// An ordinary error gets the user's own retries, and none of ours.
  val keepsUsersRetries = test.lastFreshStart <= test.usersRetries

  val invariants = redStaysRed and endsWithReport and worksOnce and keepsUsersRetries
}
