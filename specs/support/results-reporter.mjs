import { writeFileSync } from 'node:fs';

const stepsOf = (steps) => steps.flatMap((step) => [step.title, ...stepsOf(step.steps)]);

/** Writes what the runner knows of each test. It is added to a project's own reporters, whatever they are. */
export default class ResultsReporter {
  printsToStdio = () => false;

  onBegin(_config, suite) {
    this.suite = suite;
  }

  onEnd() {
    const tests = (this.suite?.allTests() ?? []).map((test) => ({
      title: test.title,
      location: test.location,
      outcome: test.outcome(),
      annotations: test.annotations,
      results: test.results.map(({ status, errors, attachments, steps }) => ({
        status,
        errors,
        attachments: attachments.map(({ name, path, contentType }) => ({ name, path, contentType })),
        steps: stepsOf(steps),
      })),
    }));
    writeFileSync(process.env.RESULTS_FILE, JSON.stringify(tests));
  }
}
