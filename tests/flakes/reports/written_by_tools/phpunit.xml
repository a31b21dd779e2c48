<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="Shop\InvoiceTest" file="/home/runner/work/shop/shop/InvoiceTest.php" tests="3" assertions="2" errors="1" warnings="0" failures="1" skipped="0" time="0.009785">
    <testcase name="testVat" class="Shop\InvoiceTest" classname="Shop.InvoiceTest" file="/home/runner/work/shop/shop/InvoiceTest.php" line="4" assertions="1" time="0.007715">
      <failure type="PHPUnit\Framework\ExpectationFailedException">Shop\InvoiceTest::testVat
Failed asserting that 21 matches expected 20.

/home/runner/work/shop/shop/InvoiceTest.php:4</failure>
    </testcase>
    <testcase name="testEmpty" class="Shop\InvoiceTest" classname="Shop.InvoiceTest" file="/home/runner/work/shop/shop/InvoiceTest.php" line="5" assertions="1" time="0.001628"/>
    <testcase name="testSends" class="Shop\InvoiceTest" classname="Shop.InvoiceTest" file="/home/runner/work/shop/shop/InvoiceTest.php" line="6" assertions="0" time="0.000442">
      <error type="RuntimeException">Shop\InvoiceTest::testSends
RuntimeException: no address

/home/runner/work/shop/shop/InvoiceTest.php:6</error>
    </testcase>
  </testsuite>
</testsuites>
