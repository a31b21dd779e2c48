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

  DeadLettersDownloadAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties: {
      AlarmName: !Sub "${Stack}-DeadLetters-download", AlarmActions: [!Ref AlarmTopic], OKActions: [!Ref AlarmTopic],
      AlarmDescription: "A message could not be handled. See docs/runbook.md#deadletters",
      Namespace: AWS/SQS, MetricName: ApproximateNumberOfMessagesVisible, Statistic: Maximum, Period: 300,
      Dimensions: [{Name: QueueName, Value: !Ref DownloadDeadLetters}], TreatMissingData: notBreaching,
      ComparisonOperator: GreaterThanThreshold, Threshold: 0, EvaluationPeriods: 1}

  DeadLettersClassifyAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties: {
      AlarmName: !Sub "${Stack}-DeadLetters-classify", AlarmActions: [!Ref AlarmTopic], OKActions: [!Ref AlarmTopic],
      AlarmDescription: "A message could not be handled. See docs/runbook.md#deadletters",
      Namespace: AWS/SQS, MetricName: ApproximateNumberOfMessagesVisible, Statistic: Maximum, Period: 300,
      Dimensions: [{Name: QueueName, Value: !Ref ClassifyDeadLetters}], TreatMissingData: notBreaching,
      ComparisonOperator: GreaterThanThreshold, Threshold: 0, EvaluationPeriods: 1}

  DeadLettersTrackAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties: {
      AlarmName: !Sub "${Stack}-DeadLetters-track", AlarmActions: [!Ref AlarmTopic], OKActions: [!Ref AlarmTopic],
      AlarmDescription: "A message could not be handled. See docs/runbook.md#deadletters",
      Namespace: AWS/SQS, MetricName: ApproximateNumberOfMessagesVisible, Statistic: Maximum, Period: 300,
      Dimensions: [{Name: QueueName, Value: !Ref TrackDeadLetters}], TreatMissingData: notBreaching,
      ComparisonOperator: GreaterThanThreshold, Threshold: 0, EvaluationPeriods: 1}

  DeadLettersNotifyAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties: {
      AlarmName: !Sub "${Stack}-DeadLetters-notify", AlarmActions: [!Ref AlarmTopic], OKActions: [!Ref AlarmTopic],
      AlarmDescription: "A message could not be handled. See docs/runbook.md#deadletters",
      Namespace: AWS/SQS, MetricName: ApproximateNumberOfMessagesVisible, Statistic: Maximum, Period: 300,
      Dimensions: [{Name: QueueName, Value: !Ref NotifyDeadLetters}], TreatMissingData: notBreaching,
      ComparisonOperator: GreaterThanThreshold, Threshold: 0, EvaluationPeriods: 1}

  # The threshold is above the ten minutes that a missing log is waited for, and the half hour that a back-fill
  # holds posts. The handlers report this age, from SentTimestamp, whenever they take or postpone a message.
  # A postponed message is silent until it returns, so one report keeps the alarm on for an hour.
  MessageAgeAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties: {
      AlarmName: !Sub "${Stack}-MessageAge", AlarmActions: [!Ref AlarmTopic], OKActions: [!Ref AlarmTopic],
      AlarmDescription: "Work has been put off for over 35 minutes. See docs/runbook.md#messageage",
      Namespace: whyred, MetricName: MessageAge, Statistic: Maximum, Period: 300,
      Dimensions: [{Name: stack, Value: !Ref Stack}], TreatMissingData: notBreaching,
      ComparisonOperator: GreaterThanThreshold, Threshold: 2100, EvaluationPeriods: 12, DatapointsToAlarm: 1}

  # These see what no handler does: messages that are not being received at all.
  QueueAgeDownloadAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties: {
      AlarmName: !Sub "${Stack}-QueueAge-download", AlarmActions: [!Ref AlarmTopic], OKActions: [!Ref AlarmTopic],
      AlarmDescription: "Work has waited for over 35 minutes. See docs/runbook.md#queueage",
      Namespace: AWS/SQS, MetricName: ApproximateAgeOfOldestMessage, Statistic: Maximum, Period: 300,
      Dimensions: [{Name: QueueName, Value: !Ref DownloadQueue}], TreatMissingData: notBreaching,
      ComparisonOperator: GreaterThanThreshold, Threshold: 2100, EvaluationPeriods: 1}

  QueueAgeClassifyAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties: {
      AlarmName: !Sub "${Stack}-QueueAge-classify", AlarmActions: [!Ref AlarmTopic], OKActions: [!Ref AlarmTopic],
      AlarmDescription: "Work has waited for over 35 minutes. See docs/runbook.md#queueage",
      Namespace: AWS/SQS, MetricName: ApproximateAgeOfOldestMessage, Statistic: Maximum, Period: 300,
      Dimensions: [{Name: QueueName, Value: !Ref ClassifyQueue}], TreatMissingData: notBreaching,
      ComparisonOperator: GreaterThanThreshold, Threshold: 2100, EvaluationPeriods: 1}

  QueueAgeTrackAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties: {
      AlarmName: !Sub "${Stack}-QueueAge-track", AlarmActions: [!Ref AlarmTopic], OKActions: [!Ref AlarmTopic],
      AlarmDescription: "Work has waited for over 35 minutes. See docs/runbook.md#queueage",
      Namespace: AWS/SQS, MetricName: ApproximateAgeOfOldestMessage, Statistic: Maximum, Period: 300,
      Dimensions: [{Name: QueueName, Value: !Ref TrackQueue}], TreatMissingData: notBreaching,
      ComparisonOperator: GreaterThanThreshold, Threshold: 2100, EvaluationPeriods: 1}

  QueueAgeNotifyAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties: {
      AlarmName: !Sub "${Stack}-QueueAge-notify", AlarmActions: [!Ref AlarmTopic], OKActions: [!Ref AlarmTopic],
      AlarmDescription: "Work has waited for over 35 minutes. See docs/runbook.md#queueage",
      Namespace: AWS/SQS, MetricName: ApproximateAgeOfOldestMessage, Statistic: Maximum, Period: 300,
      Dimensions: [{Name: QueueName, Value: !Ref NotifyQueue}], TreatMissingData: notBreaching,
      ComparisonOperator: GreaterThanThreshold, Threshold: 2100, EvaluationPeriods: 1}

  ErrorsIntakeAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties: {
      AlarmName: !Sub "${Stack}-Errors-intake", AlarmActions: [!Ref AlarmTopic], OKActions: [!Ref AlarmTopic],
      AlarmDescription: "The function keeps crashing or timing out. See docs/runbook.md#errors",
      Namespace: AWS/Lambda, MetricName: Errors, Statistic: Sum, Period: 600,
      Dimensions: [{Name: FunctionName, Value: !Sub "${Stack}-intake"}], TreatMissingData: notBreaching,
      ComparisonOperator: GreaterThanThreshold, Threshold: 0, EvaluationPeriods: 2}

  ErrorsDownloadAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties: {
      AlarmName: !Sub "${Stack}-Errors-download", AlarmActions: [!Ref AlarmTopic], OKActions: [!Ref AlarmTopic],
      AlarmDescription: "The function keeps crashing or timing out. See docs/runbook.md#errors",
      Namespace: AWS/Lambda, MetricName: Errors, Statistic: Sum, Period: 600,
      Dimensions: [{Name: FunctionName, Value: !Sub "${Stack}-download"}], TreatMissingData: notBreaching,
      ComparisonOperator: GreaterThanThreshold, Threshold: 0, EvaluationPeriods: 2}

  ErrorsClassifyAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties: {
      AlarmName: !Sub "${Stack}-Errors-classify", AlarmActions: [!Ref AlarmTopic], OKActions: [!Ref AlarmTopic],
      AlarmDescription: "The function keeps crashing or timing out. See docs/runbook.md#errors",
      Namespace: AWS/Lambda, MetricName: Errors, Statistic: Sum, Period: 600,
      Dimensions: [{Name: FunctionName, Value: !Sub "${Stack}-classify"}], TreatMissingData: notBreaching,
      ComparisonOperator: GreaterThanThreshold, Threshold: 0, EvaluationPeriods: 2}

  ErrorsTrackAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties: {
      AlarmName: !Sub "${Stack}-Errors-track", AlarmActions: [!Ref AlarmTopic], OKActions: [!Ref AlarmTopic],
      AlarmDescription: "The function keeps crashing or timing out. See docs/runbook.md#errors",
      Namespace: AWS/Lambda, MetricName: Errors, Statistic: Sum, Period: 600,
      Dimensions: [{Name: FunctionName, Value: !Sub "${Stack}-track"}], TreatMissingData: notBreaching,
      ComparisonOperator: GreaterThanThreshold, Threshold: 0, EvaluationPeriods: 2}

  ErrorsNotifyAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties: {
      AlarmName: !Sub "${Stack}-Errors-notify", AlarmActions: [!Ref AlarmTopic], OKActions: [!Ref AlarmTopic],
      AlarmDescription: "The function keeps crashing or timing out. See docs/runbook.md#errors",
      Namespace: AWS/Lambda, MetricName: Errors, Statistic: Sum, Period: 600,
      Dimensions: [{Name: FunctionName, Value: !Sub "${Stack}-notify"}], TreatMissingData: notBreaching,
      ComparisonOperator: GreaterThanThreshold, Threshold: 0, EvaluationPeriods: 2}

  ErrorsReconcileAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties: {
      AlarmName: !Sub "${Stack}-Errors-reconcile", AlarmActions: [!Ref AlarmTopic], OKActions: [!Ref AlarmTopic],
      AlarmDescription: "The function keeps crashing or timing out. See docs/runbook.md#errors",
      Namespace: AWS/Lambda, MetricName: Errors, Statistic: Sum, Period: 600,
      Dimensions: [{Name: FunctionName, Value: !Sub "${Stack}-reconcile"}], TreatMissingData: notBreaching,
      ComparisonOperator: GreaterThanThreshold, Threshold: 0, EvaluationPeriods: 2}

  ErrorsApiAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties: {
      AlarmName: !Sub "${Stack}-Errors-api", AlarmActions: [!Ref AlarmTopic], OKActions: [!Ref AlarmTopic],
      AlarmDescription: "The function keeps crashing or timing out. See docs/runbook.md#errors",
      Namespace: AWS/Lambda, MetricName: Errors, Statistic: Sum, Period: 600,
      Dimensions: [{Name: FunctionName, Value: !Sub "${Stack}-api"}], TreatMissingData: notBreaching,
      ComparisonOperator: GreaterThanThreshold, Threshold: 0, EvaluationPeriods: 2}

  WebhooksThrottledAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties: {
      AlarmName: !Sub "${Stack}-WebhooksThrottled", AlarmActions: [!Ref AlarmTopic], OKActions: [!Ref AlarmTopic],
      AlarmDescription: "Lambda is turning webhooks away. See docs/runbook.md#webhooksthrottled",
      Namespace: AWS/Lambda, MetricName: Throttles, Statistic: Sum, Period: 300,
      Dimensions: [{Name: FunctionName, Value: !Sub "${Stack}-intake"}], TreatMissingData: notBreaching,
      ComparisonOperator: GreaterThanThreshold, Threshold: 0, EvaluationPeriods: 2}

  WebhookSilenceAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties: {
      AlarmName: !Sub "${Stack}-WebhookSilence", AlarmActions: [!Ref AlarmTopic], OKActions: [!Ref AlarmTopic],
      AlarmDescription: "No webhook has arrived. See docs/runbook.md#webhooksilence",
      Namespace: AWS/Lambda, MetricName: Invocations, Statistic: Sum, Period: 3600,
      Dimensions: [{Name: FunctionName, Value: !Sub "${Stack}-intake"}], TreatMissingData: breaching,
      ComparisonOperator: LessThanThreshold, Threshold: 1, EvaluationPeriods: !Ref SilenceHours}

  WebhooksMissedAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties: {
      AlarmName: !Sub "${Stack}-WebhooksMissed", AlarmActions: [!Ref AlarmTopic], OKActions: [!Ref AlarmTopic],
      AlarmDescription: "Events keep arriving only through reconcile. See docs/runbook.md#webhooksmissed",
      Namespace: whyred, MetricName: MissedEvents, Statistic: Sum, Period: 3600,
      Dimensions: [{Name: stack, Value: !Ref Stack}], TreatMissingData: notBreaching,
      ComparisonOperator: GreaterThanThreshold, Threshold: 10, EvaluationPeriods: 3}

  ReconcileSilenceAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties: {
      AlarmName: !Sub "${Stack}-ReconcileSilence", AlarmActions: [!Ref AlarmTopic], OKActions: [!Ref AlarmTopic],
      AlarmDescription: "reconcile has not finished a tick for half an hour. See docs/runbook.md#reconcilesilence",
      Namespace: whyred, MetricName: Heartbeat, Statistic: Sum, Period: 900,
      Dimensions: [{Name: stack, Value: !Ref Stack}], TreatMissingData: breaching,
      ComparisonOperator: LessThanThreshold, Threshold: 1, EvaluationPeriods: 2}

  ReconcileTroublesAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties: {
      AlarmName: !Sub "${Stack}-ReconcileTroubles", AlarmActions: [!Ref AlarmTopic], OKActions: [!Ref AlarmTopic],
      AlarmDescription: "A repository has been out of reach for an hour. See docs/runbook.md#reconciletroubles",
      Namespace: whyred, MetricName: ReconcileTroubles, Statistic: Sum, Period: 1800,
      Dimensions: [{Name: stack, Value: !Ref Stack}], TreatMissingData: notBreaching,
      ComparisonOperator: GreaterThanThreshold, Threshold: 2, EvaluationPeriods: 2}

  SlackRefusalsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties: {
      AlarmName: !Sub "${Stack}-SlackRefusals", AlarmActions: [!Ref AlarmTopic], OKActions: [!Ref AlarmTopic],
      AlarmDescription: "Slack refused a message, so nobody saw it. See docs/runbook.md#slackrefusals",
      Namespace: whyred, MetricName: SlackRefusals, Statistic: Sum, Period: 300,
      Dimensions: [{Name: stack, Value: !Ref Stack}], TreatMissingData: notBreaching,
      ComparisonOperator: GreaterThanThreshold, Threshold: 0, EvaluationPeriods: 1}

  ChannelRefusalsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties: {
      AlarmName: !Sub "${Stack}-ChannelRefusals", AlarmActions: [!Ref AlarmTopic], OKActions: [!Ref AlarmTopic],
      AlarmDescription: "PagerDuty or a webhook refused an event. See docs/runbook.md#channelrefusals",
      Namespace: whyred, MetricName: ChannelRefusals, Statistic: Sum, Period: 300,
      Dimensions: [{Name: stack, Value: !Ref Stack}], TreatMissingData: notBreaching,
      ComparisonOperator: GreaterThanThreshold, Threshold: 0, EvaluationPeriods: 1}

  GitHubRefusalsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties: {
      AlarmName: !Sub "${Stack}-GitHubRefusals", AlarmActions: [!Ref AlarmTopic], OKActions: [!Ref AlarmTopic],
      AlarmDescription: "GitHub refused an issue, a comment or a re-run. See docs/runbook.md#githubrefusals",
      Namespace: whyred, MetricName: GitHubRefusals, Statistic: Sum, Period: 3600,
      Dimensions: [{Name: stack, Value: !Ref Stack}], TreatMissingData: notBreaching,
      ComparisonOperator: GreaterThanThreshold, Threshold: 2, EvaluationPeriods: 1}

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
            ["whyred", "ChannelRefusals", "stack", "${Stack}"],
            ["whyred", "SlackRefusals", "stack", "${Stack}"]]}},
          {"type": "metric", "width": 12, "height": 6, "properties": {
            "title": "Oldest message, seconds", "region": "${AWS::Region}", "stat": "Maximum", "period": 300, "metrics": [
            ["AWS/SQS", "ApproximateAgeOfOldestMessage", "QueueName", "${DownloadQueue}"],
            ["...", "${ClassifyQueue}"],
            ["...", "${TrackQueue}"],
            ["...", "${NotifyQueue}"],
            ["whyred", "MessageAge", "stack", "${Stack}"]]}},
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
