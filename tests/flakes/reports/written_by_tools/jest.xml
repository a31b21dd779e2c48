<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="jest tests" tests="6" failures="2" errors="1" time="4.415">
  <testsuite name="cart" errors="0" failures="1" skipped="1" timestamp="2026-12-26T08:43:26" time="2.036" tests="3">
    <testcase classname="cart total adds tax" name="cart total adds tax" time="0.069" file="b/cart.test.js">
      <failure>Error: expect(received).toBe(expected) // Object.is equality

Expected: &quot;gross&quot;
Received: &quot;free&quot;
    at Object.toBe (/home/runner/work/shop/shop/b/cart.test.js:4:22)
</failure>
    </testcase>
    <testcase classname="cart starts empty" name="cart starts empty" time="0.007" file="b/cart.test.js">
    </testcase>
    <testcase classname="cart ships" name="cart ships" time="0" file="b/cart.test.js">
      <skipped/>
    </testcase>
  </testsuite>
  <testsuite name="cart" errors="0" failures="1" skipped="1" timestamp="2026-12-26T08:43:28" time="0.469" tests="3">
    <testcase classname="cart total adds tax" name="cart total adds tax" time="0.044" file="a/cart.test.js">
      <failure>Error: expect(received).toBe(expected) // Object.is equality

Expected: &quot;gross&quot;
Received: &quot;net&quot;
    at Object.toBe (/home/runner/work/shop/shop/a/cart.test.js:4:21)
</failure>
    </testcase>
    <testcase classname="cart starts empty" name="cart starts empty" time="0.002" file="a/cart.test.js">
    </testcase>
    <testcase classname="cart ships" name="cart ships" time="0" file="a/cart.test.js">
      <skipped/>
    </testcase>
  </testsuite>
  <testsuite name="b/broken.test.js" errors="1" failures="0" skipped="0" timestamp="1970-01-01T00:00:00" time="0" tests="0">
    <testcase classname="Test suite failed to run" name="b/broken.test.js" time="0" file="b/broken.test.js">
      <error>  ● Test suite failed to run

    Cannot find module &apos;./missing&apos; from &apos;b/broken.test.js&apos;

    &gt; 1 | require(&apos;./missing&apos;)
        | ^
      2 |
      at Object.require (b/broken.test.js:1:1)
</error>
    </testcase>
    <testcase classname="Test suite failed to run" name="b/broken.test.js" time="0" file="b/broken.test.js">
      <failure>{&quot;code&quot;:&quot;MODULE_NOT_FOUND&quot;,&quot;hint&quot;:&quot;&quot;,&quot;requireStack&quot;:[&quot;/home/runner/work/shop/shop/b/broken.test.js&quot;],&quot;siblingWithSimilarExtensionFound&quot;:false,&quot;moduleName&quot;:&quot;./missing&quot;,&quot;_originalMessage&quot;:&quot;Cannot find module &apos;./missing&apos; from &apos;b/broken.test.js&apos;&quot;}</failure>
    </testcase>
  </testsuite>
</testsuites>