<?xml version="1.0" encoding="UTF-8" ?>
<testsuites name="vitest tests" tests="5" failures="2" errors="0" time="0.103067358">
    <testsuite name="src/basket.test.ts" timestamp="2026-12-26T08:43:22.566Z" hostname="vm" tests="3" failures="1" errors="0" skipped="1" time="0.080540549">
        <testcase classname="src/basket.test.ts" name="basket v1.2 &gt; starts empty" time="0.065537685">
            <failure message="expected 1 to be +0 // Object.is equality" type="AssertionError">
AssertionError: expected 1 to be +0 // Object.is equality

- Expected
+ Received

- 0
+ 1

 ❯ src/basket.test.ts:5:29
            </failure>
        </testcase>
        <testcase classname="src/basket.test.ts" name="basket v1.2 &gt; syncs" time="0.008391223">
        </testcase>
        <testcase classname="src/basket.test.ts" name="basket v1.2 &gt; ships" time="0">
            <skipped/>
        </testcase>
    </testsuite>
    <testsuite name="src/broken.test.ts" timestamp="2026-12-26T08:43:22.600Z" hostname="vm" tests="1" failures="1" errors="0" skipped="0" time="0">
        <testcase classname="src/broken.test.ts" name="src/broken.test.ts" time="0">
            <failure message="Cannot find module &apos;./missing&apos; imported from &apos;/home/runner/work/shop/shop/src/broken.test.ts&apos;" type="Error">
Error: Cannot find module &apos;./missing&apos; imported from &apos;/home/runner/work/shop/shop/src/broken.test.ts&apos;
 ❯ src/broken.test.ts:1:1

⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯
Serialized Error: { code: &apos;ERR_MODULE_NOT_FOUND&apos; }
Caused by: Caused by: Error: Failed to load url ./missing (resolved id: ./missing) in /home/runner/work/shop/shop/src/broken.test.ts. Does the file exist?
 ❯ loadAndTransform ../node_modules/vite/dist/node/chunks/config.js:22907:33
            </failure>
        </testcase>
    </testsuite>
    <testsuite name="src/wishlist.test.ts" timestamp="2026-12-26T08:43:22.621Z" hostname="vm" tests="1" failures="0" errors="0" skipped="0" time="0.022526809">
        <testcase classname="src/wishlist.test.ts" name="basket v1.2 &gt; starts empty" time="0.001449897">
        </testcase>
    </testsuite>
</testsuites>
