<testsuites id="" name="" tests="4" failures="1" skipped="0" errors="0" time="20.965862">
<testsuite name="ticket.spec.js" timestamp="2026-12-26T08:44:10.601Z" hostname="firefox" tests="2" failures="1" skipped="0" time="0.173" errors="0">
<testcase name="[firefox] ticket › prints the seat" classname="ticket.spec.js" time="0.076">
<system-out>
<![CDATA[
[[ATTACHMENT|../js/test-results/ticket-ticket-prints-the-seat-firefox/error-context.md]]
]]>
</system-out>
<rerunFailure message="expect(received).toBe(expected) // Object.is equality" type="expect.toBe" time="0.073">
<stackTrace>
<![CDATA[Error: expect(received).toBe(expected) // Object.is equality

Expected: "12A"
Received: ""
    at /home/runner/work/shop/shop/ticket.spec.js:4:58]]>
</stackTrace>
<system-out>
<![CDATA[
[[ATTACHMENT|../js/test-results/ticket-ticket-prints-the-seat-firefox-retry1/error-context.md]]
]]>
</system-out>
</rerunFailure>
<failure message="expect(received).toBe(expected) // Object.is equality" type="expect.toBe">
<![CDATA[  [firefox] › ticket.spec.js:3:3 › ticket › prints the seat ────────────────────────────────────────

    Error: expect(received).toBe(expected) // Object.is equality

    Expected: "12A"
    Received: ""

      2 | test.describe('ticket', () => {
      3 |   test('prints the seat', async ({}, info) => {
    > 4 |     expect(info.project.name === 'firefox' ? '' : '12A').toBe('12A')
        |                                                          ^
      5 |   })
      6 |   test('syncs', async ({}, info) => {
      7 |     expect(info.retry > 0 || info.project.name === 'firefox').toBeTruthy()
        at /home/runner/work/shop/shop/ticket.spec.js:4:58

    Error Context: ../test-results/ticket-ticket-prints-the-seat-firefox/error-context.md

    Retry #1 ───────────────────────────────────────────────────────────────────────────────────────

    Error: expect(received).toBe(expected) // Object.is equality

    Expected: "12A"
    Received: ""

      2 | test.describe('ticket', () => {
      3 |   test('prints the seat', async ({}, info) => {
    > 4 |     expect(info.project.name === 'firefox' ? '' : '12A').toBe('12A')
        |                                                          ^
      5 |   })
      6 |   test('syncs', async ({}, info) => {
      7 |     expect(info.retry > 0 || info.project.name === 'firefox').toBeTruthy()
        at /home/runner/work/shop/shop/ticket.spec.js:4:58

    Error Context: ../test-results/ticket-ticket-prints-the-seat-firefox-retry1/error-context.md
]]>
</failure>
</testcase>
<testcase name="[firefox] ticket › syncs" classname="ticket.spec.js" time="0.024">
</testcase>
</testsuite>
<testsuite name="ticket.spec.js" timestamp="2026-12-26T08:44:10.601Z" hostname="webkit" tests="2" failures="0" skipped="0" time="0.102" errors="0">
<testcase name="[webkit] ticket › prints the seat" classname="ticket.spec.js" time="0.025">
</testcase>
<testcase name="[webkit] ticket › syncs" classname="ticket.spec.js" time="0.026">
<flakyFailure message="expect(received).toBeTruthy()" type="expect.toBeTruthy" time="0.051">
<stackTrace>
<![CDATA[Error: expect(received).toBeTruthy()

Received: false
    at /home/runner/work/shop/shop/ticket.spec.js:7:63]]>
</stackTrace>
<system-out>
<![CDATA[
[[ATTACHMENT|../js/test-results/ticket-ticket-syncs-webkit/error-context.md]]
]]>
</system-out>
</flakyFailure>
</testcase>
</testsuite>
</testsuites>