<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="11" failures="9" errors="0" time="52.515723">
	<testsuite tests="6" failures="5" time="0.008000" name="example.org/ranch/barn" timestamp="2026-12-26T08:44:34Z">
		<properties>
			<property name="go.version" value="go1.26.3 linux/amd64"></property>
		</properties>
		<testcase classname="example.org/ranch/barn" name="TestNew/roof" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestNew/roof&#xA;    barn_test.go:3: got 3 tiles, want 40&#xA;--- FAIL: TestNew/roof (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="example.org/ranch/barn" name="TestNew" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestNew&#xA;--- FAIL: TestNew (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="example.org/ranch/barn" name="TestSync" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestSync&#xA;    barn_test.go:4: door is locked&#xA;--- FAIL: TestSync (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="example.org/ranch/barn" name="TestNew/roof" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestNew/roof&#xA;    barn_test.go:3: got 3 tiles, want 40&#xA;--- FAIL: TestNew/roof (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="example.org/ranch/barn" name="TestNew" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestNew&#xA;--- FAIL: TestNew (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="example.org/ranch/barn" name="TestSync" time="0.000000"></testcase>
	</testsuite>
	<testsuite tests="5" failures="4" time="0.011000" name="example.org/ranch/silo" timestamp="2026-12-26T08:44:34Z">
		<properties>
			<property name="go.version" value="go1.26.3 linux/amd64"></property>
		</properties>
		<testcase classname="example.org/ranch/silo" name="TestNew/roof" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestNew/roof&#xA;    silo_test.go:3: got 3 tiles, want 40&#xA;--- FAIL: TestNew/roof (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="example.org/ranch/silo" name="TestNew" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestNew&#xA;--- FAIL: TestNew (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="example.org/ranch/silo" name="TestNew/roof" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestNew/roof&#xA;    silo_test.go:3: got 3 tiles, want 40&#xA;--- FAIL: TestNew/roof (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="example.org/ranch/silo" name="TestNew" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestNew&#xA;--- FAIL: TestNew (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="example.org/ranch/silo" name="TestFill" time="0.000000"></testcase>
	</testsuite>
</testsuites>