AWSTemplateFormatVersion: "2010-09-09"
Description: Alarms and a dashboard for whyred. They go through SNS, so they need no part of the pipeline.

Parameters:
  Stack: {Type: String}
  AlarmEmail: {Type: String}
  SilenceHours: {Type: Number}
  DownloadQueue: {Type: String}
  DownloadDeadLetters: {Type: String}
  ClassifyQueue: {Type: String}
  ClassifyDeadLetters: {Type: String}
  TrackQueue: {Type: String}
  TrackDeadLetters: {Type: String}
  NotifyQueue: {Type: String}
  NotifyDeadLetters: {Type: String}

Conditions:
  HasEmail: !Not [!Equals [!Ref AlarmEmail, ""]]

Resources:
  AlarmTopic:
    Type: AWS::SNS::Topic

  AlarmSubscription:
    Type: AWS::SNS::Subscription
    Condition: HasEmail
    Properties: {TopicArn: !Ref AlarmTopic, Protocol: email, Endpoint: !Ref AlarmEmail}

  DeadLetters:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${Stack}-DeadLetters
      AlarmDescription: A message could not be handled. See docs/runbook.md#deadletters
      AlarmActions: [!Ref AlarmTopic]
      OKActions: [!Ref AlarmTopic]
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      EvaluationPeriods: 1
      TreatMissingData: notBreaching
      Metrics:
        - {Id: total, Expression: SUM(METRICS())}
        - Id: download
          ReturnData: false
          MetricStat:
            Period: 300
            Stat: Maximum
            Metric:
              Namespace: AWS/SQS
              MetricName: ApproximateNumberOfMessagesVisible
              Dimensions: [{Name: QueueName, Value: !Ref DownloadDeadLetters}]
        - Id: classify
          ReturnData: false
          MetricStat:
            Period: 300
            Stat: Maximum
            Metric:
              Namespace: AWS/SQS
              MetricName: ApproximateNumberOfMessagesVisible
              Dimensions: [{Name: QueueName, Value: !Ref ClassifyDeadLetters}]
        - Id: track
          ReturnData: false
          MetricStat:
            Period: 300
            Stat: Maximum
            Metric:
              Namespace: AWS/SQS
              MetricName: ApproximateNumberOfMessagesVisible
              Dimensions: [{Name: QueueName, Value: !Ref TrackDeadLetters}]
        - Id: notify
          ReturnData: false
          MetricStat:
            Period: 300
            Stat: Maximum
            Metric:
              Namespace: AWS/SQS
              MetricName: ApproximateNumberOfMessagesVisible
              Dimensions: [{Name: QueueName, Value: !Ref NotifyDeadLetters}]

  # Above the ten minutes that a missing log is waited for, and the half hour that a back-fill holds posts.
  QueueAge:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${Stack}-QueueAge
      AlarmDescription: Work has waited for over 35 minutes. See docs/runbook.md#queueage
      AlarmActions: [!Ref AlarmTopic]
      OKActions: [!Ref AlarmTopic]
      ComparisonOperator: GreaterThanThreshold
      Threshold: 2100
      EvaluationPeriods: 1
      TreatMissingData: notBreaching
      Metrics:
        - {Id: total, Expression: MAX(METRICS())}
        - Id: download
          ReturnData: false
          MetricStat:
            Period: 300
            Stat: Maximum
            Metric:
              Namespace: AWS/SQS
              MetricName: ApproximateAgeOfOldestMessage
              Dimensions: [{Name: QueueName, Value: !Ref DownloadQueue}]
        - Id: classify
          ReturnData: false
          MetricStat:
            Period: 300
            Stat: Maximum
            Metric:
              Namespace: AWS/SQS
              MetricName: ApproximateAgeOfOldestMessage
              Dimensions: [{Name: QueueName, Value: !Ref ClassifyQueue}]
        - Id: track
          ReturnData: false
          MetricStat:
            Period: 300
            Stat: Maximum
            Metric:
              Namespace: AWS/SQS
              MetricName: ApproximateAgeOfOldestMessage
              Dimensions: [{Name: QueueName, Value: !Ref TrackQueue}]
        - Id: notify
          ReturnData: false
          MetricStat:
            Period: 300
            Stat: Maximum
            Metric:
              Namespace: AWS/SQS
              MetricName: ApproximateAgeOfOldestMessage
              Dimensions: [{Name: QueueName, Value: !Ref NotifyQueue}]

  FunctionErrors:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${Stack}-FunctionErrors
      AlarmDescription: Functions keep crashing or timing out. See docs/runbook.md#functionerrors
      AlarmActions: [!Ref AlarmTopic]
      OKActions: [!Ref AlarmTopic]
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      EvaluationPeriods: 2
      TreatMissingData: notBreaching
      Metrics:
        - {Id: total, Expression: SUM(METRICS())}
        - Id: intake
          ReturnData: false
          MetricStat:
            Period: 300
            Stat: Sum
            Metric:
              Namespace: AWS/Lambda
              MetricName: Errors
              Dimensions: [{Name: FunctionName, Value: !Sub "${Stack}-intake"}]
        - Id: download
          ReturnData: false
          MetricStat:
            Period: 300
            Stat: Sum
            Metric:
              Namespace: AWS/Lambda
              MetricName: Errors
              Dimensions: [{Name: FunctionName, Value: !Sub "${Stack}-download"}]
        - Id: classify
          ReturnData: false
          MetricStat:
            Period: 300
            Stat: Sum
            Metric:
              Namespace: AWS/Lambda
              MetricName: Errors
              Dimensions: [{Name: FunctionName, Value: !Sub "${Stack}-classify"}]
        - Id: track
          ReturnData: false
          MetricStat:
            Period: 300
            Stat: Sum
            Metric:
              Namespace: AWS/Lambda
              MetricName: Errors
              Dimensions: [{Name: FunctionName, Value: !Sub "${Stack}-track"}]
        - Id: notify
          ReturnData: false
          MetricStat:
            Period: 300
            Stat: Sum
            Metric:
              Namespace: AWS/Lambda
              MetricName: Errors
              Dimensions: [{Name: FunctionName, Value: !Sub "${Stack}-notify"}]
        - Id: reconcile
          ReturnData: false
          MetricStat:
            Period: 300
            Stat: Sum
            Metric:
              Namespace: AWS/Lambda
              MetricName: Errors
              Dimensions: [{Name: FunctionName, Value: !Sub "${Stack}-reconcile"}]
        - Id: api
          ReturnData: false
          MetricStat:
            Period: 300
            Stat: Sum
            Metric:
              Namespace: AWS/Lambda
              MetricName: Errors
              Dimensions: [{Name: FunctionName, Value: !Sub "${Stack}-api"}]

  WebhooksThrottled:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${Stack}-WebhooksThrottled
      AlarmDescription: Lambda is turning webhooks away. See docs/runbook.md#webhooksthrottled
      AlarmActions: [!Ref AlarmTopic]
      OKActions: [!Ref AlarmTopic]
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      EvaluationPeriods: 2
      TreatMissingData: notBreaching
      Namespace: AWS/Lambda
      MetricName: Throttles
      Dimensions: [{Name: FunctionName, Value: !Sub "${Stack}-intake"}]
      Statistic: Sum
      Period: 300

  WebhookSilence:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${Stack}-WebhookSilence
      AlarmDescription: No webhook has arrived. See docs/runbook.md#webhooksilence
      AlarmActions: [!Ref AlarmTopic]
      OKActions: [!Ref AlarmTopic]
      ComparisonOperator: LessThanThreshold
      Threshold: 1
      EvaluationPeriods: !Ref SilenceHours
      TreatMissingData: breaching
      Namespace: AWS/Lambda
      MetricName: Invocations
      Dimensions: [{Name: FunctionName, Value: !Sub "${Stack}-intake"}]
      Statistic: Sum
      Period: 3600

  WebhooksMissed:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${Stack}-WebhooksMissed
      AlarmDescription: Events keep arriving only through reconcile. See docs/runbook.md#webhooksmissed
      AlarmActions: [!Ref AlarmTopic]
      OKActions: [!Ref AlarmTopic]
      ComparisonOperator: GreaterThanThreshold
      Threshold: 10
      EvaluationPeriods: 3
      TreatMissingData: notBreaching
      Namespace: whyred
      MetricName: MissedEvents
      Dimensions: [{Name: stack, Value: !Ref Stack}]
      Statistic: Sum
      Period: 3600

  ReconcileSilence:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${Stack}-ReconcileSilence
      AlarmDescription: reconcile has not finished a tick for half an hour. See docs/runbook.md#reconcilesilence
      AlarmActions: [!Ref AlarmTopic]
      OKActions: [!Ref AlarmTopic]
      ComparisonOperator: LessThanThreshold
      Threshold: 1
      EvaluationPeriods: 2
      TreatMissingData: breaching
      Namespace: whyred
      MetricName: Heartbeat
      Dimensions: [{Name: stack, Value: !Ref Stack}]
      Statistic: Sum
      Period: 900

  ReconcileTroubles:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${Stack}-ReconcileTroubles
      AlarmDescription: A repository has been out of reach for an hour. See docs/runbook.md#reconciletroubles
      AlarmActions: [!Ref AlarmTopic]
      OKActions: [!Ref AlarmTopic]
      ComparisonOperator: GreaterThanThreshold
      Threshold: 2
      EvaluationPeriods: 2
      TreatMissingData: notBreaching
      Namespace: whyred
      MetricName: ReconcileTroubles
      Dimensions: [{Name: stack, Value: !Ref Stack}]
      Statistic: Sum
      Period: 1800

  SlackRefusals:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${Stack}-SlackRefusals
      AlarmDescription: Slack refused a message, so nobody saw it. See docs/runbook.md#slackrefusals
      AlarmActions: [!Ref AlarmTopic]
      OKActions: [!Ref AlarmTopic]
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      EvaluationPeriods: 1
      TreatMissingData: notBreaching
      Namespace: whyred
      MetricName: SlackRefusals
      Dimensions: [{Name: stack, Value: !Ref Stack}]
      Statistic: Sum
      Period: 300

  Dashboard:
    Type: AWS::CloudWatch::Dashboard
    Properties:
      DashboardName: !Sub ${Stack}-${AWS::Region}
      DashboardBody: !Sub |
        {"widgets": [
          {"type": "metric", "width": 12, "height": 6, "properties": {
            "title": "Seconds from a job's end to Slack", "region": "${AWS::Region}", "stat": "p50", "period": 300, "metrics": [
            ["whyred", "SecondsToSlack", "stack", "${Stack}"],
            ["whyred", "SecondsToSlack", "stack", "${Stack}", {"stat": "p95"}]]}},
          {"type": "metric", "width": 12, "height": 6, "properties": {
            "title": "Missed events, troubles and refusals", "region": "${AWS::Region}", "stat": "Sum", "period": 300, "metrics": [
            ["whyred", "MissedEvents", "stack", "${Stack}"],
            ["whyred", "ReconcileTroubles", "stack", "${Stack}"],
            ["whyred", "ReconcileCutShort", "stack", "${Stack}"],
            ["whyred", "SlackRefusals", "stack", "${Stack}"]]}},
          {"type": "metric", "width": 12, "height": 6, "properties": {
            "title": "Oldest message, seconds", "region": "${AWS::Region}", "stat": "Maximum", "period": 300, "metrics": [
            ["AWS/SQS", "ApproximateAgeOfOldestMessage", "QueueName", "${DownloadQueue}"],
            ["...", "${ClassifyQueue}"],
            ["...", "${TrackQueue}"],
            ["...", "${NotifyQueue}"]]}},
          {"type": "metric", "width": 12, "height": 6, "properties": {
            "title": "Dead letters", "region": "${AWS::Region}", "stat": "Maximum", "period": 300, "metrics": [
            ["AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", "${DownloadDeadLetters}"],
            ["...", "${ClassifyDeadLetters}"],
            ["...", "${TrackDeadLetters}"],
            ["...", "${NotifyDeadLetters}"]]}},
          {"type": "metric", "width": 12, "height": 6, "properties": {
            "title": "Invocations", "region": "${AWS::Region}", "stat": "Sum", "period": 300, "metrics": [
            ["AWS/Lambda", "Invocations", "FunctionName", "${Stack}-intake"],
            ["...", "${Stack}-download"],
            ["...", "${Stack}-classify"],
            ["...", "${Stack}-track"],
            ["...", "${Stack}-notify"],
            ["...", "${Stack}-reconcile"],
            ["...", "${Stack}-api"]]}},
          {"type": "metric", "width": 12, "height": 6, "properties": {
            "title": "Errors", "region": "${AWS::Region}", "stat": "Sum", "period": 300, "metrics": [
            ["AWS/Lambda", "Errors", "FunctionName", "${Stack}-intake"],
            ["...", "${Stack}-download"],
            ["...", "${Stack}-classify"],
            ["...", "${Stack}-track"],
            ["...", "${Stack}-notify"],
            ["...", "${Stack}-reconcile"],
            ["...", "${Stack}-api"]]}}
        ]}

Outputs:
  AlarmTopic: {Value: !Ref AlarmTopic}
