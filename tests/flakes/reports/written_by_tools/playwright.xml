<testsuites id="" name="" tests="4" failures="1" skipped="0" errors="0" time="24.076195">
<testsuite name="ticket.spec.js" timestamp="2026-12-26T08:43:42.639Z" hostname="firefox" tests="2" failures="1" skipped="0" time="0.168" errors="0">
<testcase name="ticket › prints the seat" classname="ticket.spec.js" time="0.124">
<system-out>
<![CDATA[
[[ATTACHMENT|../js/test-results/ticket-ticket-prints-the-seat-firefox/error-context.md]]

[[ATTACHMENT|../js/test-results/ticket-ticket-prints-the-seat-firefox-retry1/error-context.md]]
]]>
</system-out>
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
<testcase name="ticket › syncs" classname="ticket.spec.js" time="0.044">
</testcase>
</testsuite>
<testsuite name="ticket.spec.js" timestamp="2026-12-26T08:43:42.639Z" hostname="webkit" tests="2" failures="0" skipped="0" time="0.222" errors="0">
<testcase name="ticket › prints the seat" classname="ticket.spec.js" time="0.04">
</testcase>
<testcase name="ticket › syncs" classname="ticket.spec.js" time="0.182">
<system-out>
<![CDATA[
[[ATTACHMENT|../js/test-results/ticket-ticket-syncs-webkit/error-context.md]]
]]>
</system-out>
</testcase>
</testsuite>
</testsuites>