<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="jest tests" tests="6" failures="2" errors="0" time="3.617">
  <testsuite name="cart" errors="0" failures="1" skipped="1" timestamp="2026-12-26T08:43:32" time="1.899" tests="3">
    <testcase classname="cart total adds tax" name="cart total adds tax" time="0.029">
      <failure>Error: expect(received).toBe(expected) // Object.is equality

Expected: &quot;gross&quot;
Received: &quot;free&quot;
    at Object.toBe (/home/runner/work/shop/shop/b/cart.test.js:4:22)
</failure>
    </testcase>
    <testcase classname="cart starts empty" name="cart starts empty" time="0">
    </testcase>
    <testcase classname="cart ships" name="cart ships" time="0">
      <skipped/>
    </testcase>
  </testsuite>
  <testsuite name="cart" errors="0" failures="1" skipped="1" timestamp="2026-12-26T08:43:34" time="0.44" tests="3">
    <testcase classname="cart total adds tax" name="cart total adds tax" time="0.045">
      <failure>Error: expect(received).toBe(expected) // Object.is equality

Expected: &quot;gross&quot;
Received: &quot;net&quot;
    at Object.toBe (/home/runner/work/shop/shop/a/cart.test.js:4:21)
</failure>
    </testcase>
    <testcase classname="cart starts empty" name="cart starts empty" time="0.001">
    </testcase>
    <testcase classname="cart ships" name="cart ships" time="0">
      <skipped/>
    </testcase>
  </testsuite>
</testsuites>