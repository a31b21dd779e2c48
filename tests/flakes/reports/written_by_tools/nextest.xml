<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="nextest-run" tests="3" failures="1" errors="0" uuid="0892fe05-edc9-41fa-ba48-232fab654153" timestamp="2026-12-26T08:45:29.822+00:00" time="0.589">
    <testsuite name="kiln" tests="3" disabled="0" errors="0" failures="1">
        <testcase name="tests::cools" classname="kiln" timestamp="2026-12-26T08:45:29.826+00:00" time="0.024">
        </testcase>
        <testcase name="tests::syncs" classname="kiln" timestamp="2026-12-26T08:45:30.129+00:00" time="0.025">
            <flakyFailure timestamp="2026-12-26T08:45:29.850+00:00" time="0.275" message="thread &apos;tests::syncs&apos; (2784) panicked at src/lib.rs:5:26" type="test failure with exit code 101">thread &apos;tests::syncs&apos; (2784) panicked at src/lib.rs:5:26:
door is locked
stack backtrace:
   2: kiln::tests::syncs
             at ./src/lib.rs:5:26
   3: kiln::tests::syncs::{{closure}}
             at ./src/lib.rs:5:23
note: Some details are omitted, run with `RUST_BACKTRACE=full` for a verbose backtrace.
                <system-out>
running 1 test
test tests::syncs ... FAILED

failures:

failures:
    tests::syncs

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 2 filtered out; finished in 0.23s

</system-out>
                <system-err>
thread &apos;tests::syncs&apos; (2784) panicked at src/lib.rs:5:26:
door is locked
stack backtrace:
   2: kiln::tests::syncs
             at ./src/lib.rs:5:26
   3: kiln::tests::syncs::{{closure}}
             at ./src/lib.rs:5:23
note: Some details are omitted, run with `RUST_BACKTRACE=full` for a verbose backtrace.
</system-err>
            </flakyFailure>
        </testcase>
        <testcase name="tests::heats" classname="kiln" timestamp="2026-12-26T08:45:29.822+00:00" time="0.383">
            <failure message="thread &apos;tests::heats&apos; (2781) panicked at src/lib.rs:3:26" type="test failure with exit code 101">thread &apos;tests::heats&apos; (2781) panicked at src/lib.rs:3:26:
assertion `left == right` failed
  left: 900
 right: 1200
stack backtrace:
   4: kiln::tests::heats
             at ./src/lib.rs:3:26
   5: kiln::tests::heats::{{closure}}
             at ./src/lib.rs:3:23
note: Some details are omitted, run with `RUST_BACKTRACE=full` for a verbose backtrace.</failure>
            <rerunFailure timestamp="2026-12-26T08:45:30.206+00:00" time="0.204" message="thread &apos;tests::heats&apos; (2788) panicked at src/lib.rs:3:26" type="test failure with exit code 101">thread &apos;tests::heats&apos; (2788) panicked at src/lib.rs:3:26:
assertion `left == right` failed
  left: 900
 right: 1200
stack backtrace:
   4: kiln::tests::heats
             at ./src/lib.rs:3:26
   5: kiln::tests::heats::{{closure}}
             at ./src/lib.rs:3:23
note: Some details are omitted, run with `RUST_BACKTRACE=full` for a verbose backtrace.
                <system-out>
running 1 test
test tests::heats ... FAILED

failures:

failures:
    tests::heats

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 2 filtered out; finished in 0.19s

</system-out>
                <system-err>
thread &apos;tests::heats&apos; (2788) panicked at src/lib.rs:3:26:
assertion `left == right` failed
  left: 900
 right: 1200
stack backtrace:
   4: kiln::tests::heats
             at ./src/lib.rs:3:26
   5: kiln::tests::heats::{{closure}}
             at ./src/lib.rs:3:23
note: Some details are omitted, run with `RUST_BACKTRACE=full` for a verbose backtrace.
</system-err>
            </rerunFailure>
            <system-out>
running 1 test
test tests::heats ... FAILED

failures:

failures:
    tests::heats

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 2 filtered out; finished in 0.35s

</system-out>
            <system-err>
thread &apos;tests::heats&apos; (2781) panicked at src/lib.rs:3:26:
assertion `left == right` failed
  left: 900
 right: 1200
stack backtrace:
   4: kiln::tests::heats
             at ./src/lib.rs:3:26
   5: kiln::tests::heats::{{closure}}
             at ./src/lib.rs:3:23
note: Some details are omitted, run with `RUST_BACKTRACE=full` for a verbose backtrace.
</system-err>
        </testcase>
    </testsuite>
</testsuites>
