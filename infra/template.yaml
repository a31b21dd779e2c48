AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: whyred tells a team why its CI is red.

Parameters:
  Architecture:
    Type: String
    Default: arm64
    AllowedValues: [arm64, x86_64]
    Description: Must be the ARCHITECTURE that the stack was built for; `make deploy` sets both.
  AlarmEmail:
    Type: String
    Default: ""
    Description: Where alarms about whyred itself go. Without it, subscribe to the AlarmTopic output.
  SilenceHours:
    Type: Number
    Default: 72
    MinValue: 1
    MaxValue: 168
    Description: How long without a webhook raises an alarm. The default outlasts a weekend.
  LogLevel:
    Type: String
    Default: INFO
    AllowedValues: [DEBUG, INFO]
    Description: DEBUG adds tracebacks, which may quote a job's log.
  KeepLogsDays:
    Type: Number
    Default: 90
    MinValue: 1
    Description: How long the logs of CI jobs stay in the bucket.

Globals:
  Function:
    Runtime: python3.13
    CodeUri: bundle
    Architectures: [!Ref Architecture]
    Layers: [!Ref Dependencies]
    # At WARN, Lambda reports timeouts and crashes but writes no billed lines for an invocation that went well.
    LoggingConfig: {LogGroup: !Ref LogGroup, LogFormat: JSON, SystemLogLevel: WARN, ApplicationLogLevel: !Ref LogLevel}
    Environment:
      Variables:
        POWERTOOLS_LOG_LEVEL: !Ref LogLevel
        WHYRED_STACK: !Ref AWS::StackName
        WHYRED_TABLE: !Ref Table
        WHYRED_BUCKET: !Ref Bucket
        WHYRED_QUEUE_DOWNLOAD: !Ref DownloadQueue
        WHYRED_QUEUE_CLASSIFY: !Ref ClassifyQueue
        WHYRED_QUEUE_TRACK: !Ref TrackQueue
        WHYRED_QUEUE_NOTIFY: !Ref NotifyQueue
        WHYRED_DLQ_DOWNLOAD: !Ref DownloadDeadLetters
        WHYRED_DLQ_CLASSIFY: !Ref ClassifyDeadLetters
        WHYRED_DLQ_TRACK: !Ref TrackDeadLetters
        WHYRED_DLQ_NOTIFY: !Ref NotifyDeadLetters
        WHYRED_SECRET_WEBHOOK: !GetAtt WebhookSecret.Id
        WHYRED_SECRET_GITHUB: !GetAtt GithubSecret.Id
        WHYRED_SECRET_SLACK: !GetAtt SlackSecret.Id
        WHYRED_SECRET_CHANNELS: !GetAtt ChannelsSecret.Id
        WHYRED_SECRET_API: !GetAtt ApiSecret.Id

Resources:
  Dependencies:
    Type: AWS::Serverless::LayerVersion
    Metadata: {BuildMethod: makefile, BuildArchitecture: !Ref Architecture}
    Properties:
      LayerName: !Sub ${AWS::StackName}-dependencies
      ContentUri: bundle
      CompatibleRuntimes: [python3.13]
      CompatibleArchitectures: [!Ref Architecture]
      RetentionPolicy: Delete

  # Large work goes on in a further message, as often as it takes, and Lambda's recursion detection would drop
  # the 16th. So every function that reads a queue has it off. MaximumConcurrency bounds a real loop.
  # No trigger has a batching window: with little traffic, any window can hold a message for 20 seconds.
  IntakeFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      FunctionName: !Sub ${AWS::StackName}-intake
      Handler: whyred_functions.intake.handler.handler
      Role: !GetAtt IntakeRole.Arn
      MemorySize: 512
      Timeout: 10
      FunctionUrlConfig: {AuthType: NONE}  # GitHub's signature is the credential

  DownloadFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      FunctionName: !Sub ${AWS::StackName}-download
      Handler: whyred_functions.download.handler.handler
      Role: !GetAtt DownloadRole.Arn
      MemorySize: 512
      Timeout: 300
      RecursiveLoop: Allow
      Events:
        Queue:
          Type: SQS
          Properties:
            Queue: !GetAtt DownloadQueue.Arn
            BatchSize: 10
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: 10}

  ClassifyFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      FunctionName: !Sub ${AWS::StackName}-classify
      Handler: whyred_functions.classify.handler.handler
      Role: !GetAtt ClassifyRole.Arn
      MemorySize: 1024
      Timeout: 300
      RecursiveLoop: Allow
      Events:
        Queue:
          Type: SQS
          Properties:
            Queue: !GetAtt ClassifyQueue.Arn
            BatchSize: 5
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: 10}

  TrackFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      FunctionName: !Sub ${AWS::StackName}-track
      Handler: whyred_functions.track.handler.handler
      Role: !GetAtt TrackRole.Arn
      MemorySize: 512
      Timeout: 120
      RecursiveLoop: Allow
      Events:
        Queue:
          Type: SQS
          Properties:
            Queue: !GetAtt TrackQueue.Arn
            BatchSize: 10
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: 10}

  NotifyFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      FunctionName: !Sub ${AWS::StackName}-notify
      Handler: whyred_functions.notify.handler.handler
      Role: !GetAtt NotifyRole.Arn
      MemorySize: 256
      Timeout: 120
      RecursiveLoop: Allow
      Events:
        Queue:
          Type: SQS
          Properties:
            Queue: !GetAtt NotifyQueue.Arn
            BatchSize: 1  # a destination that hangs would hold up the rest of a batch
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: 5}

  ReconcileFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      FunctionName: !Sub ${AWS::StackName}-reconcile
      Handler: whyred_functions.reconcile.handler.handler
      Role: !GetAtt ReconcileRole.Arn
      MemorySize: 256
      Timeout: 240
      EventInvokeConfig: {MaximumRetryAttempts: 0, MaximumEventAgeInSeconds: 60}  # ticks never overlap
      Events:
        Tick: {Type: Schedule, Properties: {Schedule: rate(5 minutes)}}

  ApiFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      FunctionName: !Sub ${AWS::StackName}-api
      Handler: whyred_functions.api.handler.handler
      Role: !GetAtt ApiRole.Arn
      MemorySize: 1769  # one whole core: Slack wants its acknowledgement in three seconds, cold start included
      Timeout: 30
      FunctionUrlConfig: {AuthType: NONE}  # it checks tokens, sessions and Slack's signature

  # Written out, because the role that SAM would make for a queue's reader may read every queue.
  IntakeRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: [!Ref WriteLogs]
      Policies:
        - PolicyName: intake
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: sqs:SendMessage
                Resource: [!GetAtt DownloadQueue.Arn]
              - Effect: Allow
                Action: secretsmanager:GetSecretValue
                Resource: [!GetAtt WebhookSecret.Id]

  DownloadRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: [!Ref WriteLogs, !Ref SendWork, !Ref UseTable, !Ref ReadBucket, !Ref WriteBucket]
      Policies:
        - PolicyName: download
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:ChangeMessageVisibility, sqs:GetQueueAttributes]
                Resource: !GetAtt DownloadQueue.Arn
              - Effect: Allow
                Action: sqs:SendMessage
                Resource: [!GetAtt DownloadDeadLetters.Arn]
              - Effect: Allow
                Action: secretsmanager:GetSecretValue
                Resource: [!GetAtt GithubSecret.Id]

  ClassifyRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: [!Ref WriteLogs, !Ref SendWork, !Ref UseTable, !Ref ReadBucket, !Ref WriteBucket]
      Policies:
        - PolicyName: classify
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:ChangeMessageVisibility, sqs:GetQueueAttributes]
                Resource: !GetAtt ClassifyQueue.Arn
              - Effect: Allow
                Action: sqs:SendMessage
                Resource: [!GetAtt ClassifyDeadLetters.Arn]
              - Effect: Allow
                Action: secretsmanager:GetSecretValue
                Resource: [!GetAtt GithubSecret.Id]

  TrackRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: [!Ref WriteLogs, !Ref SendWork, !Ref UseTable, !Ref ReadBucket, !Ref WriteBucket]
      Policies:
        - PolicyName: track
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:ChangeMessageVisibility, sqs:GetQueueAttributes]
                Resource: !GetAtt TrackQueue.Arn
              - Effect: Allow
                Action: sqs:SendMessage
                Resource: [!GetAtt TrackDeadLetters.Arn]
              - Effect: Allow
                Action: secretsmanager:GetSecretValue
                Resource: [!GetAtt GithubSecret.Id]

  NotifyRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: [!Ref WriteLogs, !Ref SendWork, !Ref UseTable, !Ref ReadBucket]  # `/whyred pick` reads logs
      Policies:
        - PolicyName: notify
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:ChangeMessageVisibility, sqs:GetQueueAttributes]
                Resource: !GetAtt NotifyQueue.Arn
              - Effect: Allow
                Action: sqs:SendMessage
                Resource: [!GetAtt NotifyDeadLetters.Arn]
              - Effect: Allow
                Action: secretsmanager:GetSecretValue
                Resource: [!GetAtt GithubSecret.Id, !GetAtt SlackSecret.Id, !GetAtt ChannelsSecret.Id]

  ReconcileRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: [!Ref WriteLogs, !Ref SendWork, !Ref UseTable]
      Policies:
        - PolicyName: reconcile
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: secretsmanager:GetSecretValue
                Resource: [!GetAtt GithubSecret.Id]

  ApiRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: [!Ref WriteLogs, !Ref SendWork, !Ref UseTable, !Ref ReadBucket]
      Policies:
        - PolicyName: api
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: secretsmanager:GetSecretValue
                Resource: [!GetAtt ApiSecret.Id]

  WriteLogs:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [logs:CreateLogStream, logs:PutLogEvents]
            Resource: !GetAtt LogGroup.Arn

  # These functions can all write the table, so a queue that one of them could not reach would protect nothing.
  SendWork:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: sqs:SendMessage  # also allows SendMessageBatch
            Resource: [!GetAtt DownloadQueue.Arn, !GetAtt ClassifyQueue.Arn, !GetAtt TrackQueue.Arn, !GetAtt NotifyQueue.Arn]

  UseTable:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action:
              - dynamodb:GetItem
              - dynamodb:BatchGetItem
              - dynamodb:Query
              - dynamodb:PutItem
              - dynamodb:DeleteItem
              - dynamodb:BatchWriteItem
            Resource: !GetAtt Table.Arn

  ReadBucket:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: s3:GetObject
            Resource: !Sub ${Bucket.Arn}/*
          - Effect: Allow
            Action: s3:ListBucket  # without it, a missing key is a 403
            Resource: !GetAtt Bucket.Arn

  WriteBucket:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [s3:PutObject, s3:AbortMultipartUpload]
            Resource: !Sub ${Bucket.Arn}/*

  # A handler postpones what may succeed later and dead-letters what cannot. So maxReceiveCount is only a last
  # resort, and an outage dead-letters nothing.
  DownloadQueue:
    Type: AWS::SQS::Queue
    Properties:
      VisibilityTimeout: 360
      MessageRetentionPeriod: 604800
      SqsManagedSseEnabled: true
      RedrivePolicy: {deadLetterTargetArn: !GetAtt DownloadDeadLetters.Arn, maxReceiveCount: 1000}

  DownloadDeadLetters:
    Type: AWS::SQS::Queue
    Properties: {MessageRetentionPeriod: 1209600, SqsManagedSseEnabled: true}

  ClassifyQueue:
    Type: AWS::SQS::Queue
    Properties:
      VisibilityTimeout: 360
      MessageRetentionPeriod: 604800
      SqsManagedSseEnabled: true
      RedrivePolicy: {deadLetterTargetArn: !GetAtt ClassifyDeadLetters.Arn, maxReceiveCount: 1000}

  ClassifyDeadLetters:
    Type: AWS::SQS::Queue
    Properties: {MessageRetentionPeriod: 1209600, SqsManagedSseEnabled: true}

  TrackQueue:
    Type: AWS::SQS::Queue
    Properties:
      FifoQueue: true
      VisibilityTimeout: 180
      MessageRetentionPeriod: 604800
      SqsManagedSseEnabled: true
      RedrivePolicy: {deadLetterTargetArn: !GetAtt TrackDeadLetters.Arn, maxReceiveCount: 1000}

  TrackDeadLetters:
    Type: AWS::SQS::Queue
    Properties: {FifoQueue: true, MessageRetentionPeriod: 1209600, SqsManagedSseEnabled: true}

  NotifyQueue:
    Type: AWS::SQS::Queue
    Properties:
      FifoQueue: true
      VisibilityTimeout: 180
      MessageRetentionPeriod: 604800
      SqsManagedSseEnabled: true
      RedrivePolicy: {deadLetterTargetArn: !GetAtt NotifyDeadLetters.Arn, maxReceiveCount: 1000}

  NotifyDeadLetters:
    Type: AWS::SQS::Queue
    Properties: {FifoQueue: true, MessageRetentionPeriod: 1209600, SqsManagedSseEnabled: true}

  Table:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions: [{AttributeName: pk, AttributeType: S}, {AttributeName: sk, AttributeType: S}]
      KeySchema: [{AttributeName: pk, KeyType: HASH}, {AttributeName: sk, KeyType: RANGE}]
      TimeToLiveSpecification: {AttributeName: expires_at, Enabled: true}
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}

  Bucket:
    Type: AWS::S3::Bucket
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      BucketEncryption:
        ServerSideEncryptionConfiguration: [{ServerSideEncryptionByDefault: {SSEAlgorithm: AES256}}]
      PublicAccessBlockConfiguration:
        {BlockPublicAcls: true, BlockPublicPolicy: true, IgnorePublicAcls: true, RestrictPublicBuckets: true}
      LifecycleConfiguration:
        Rules:
          - Id: expire
            Status: Enabled
            ExpirationInDays: !Ref KeepLogsDays
            AbortIncompleteMultipartUpload: {DaysAfterInitiation: 1}

  # `whyred setup` and `whyred secrets` write these. Changing an initial value here would overwrite theirs.
  WebhookSecret:
    Type: AWS::SecretsManager::Secret
    Properties: {Description: "whyred: checks GitHub's webhooks", SecretString: "{}"}

  GithubSecret:
    Type: AWS::SecretsManager::Secret
    Properties: {Description: "whyred: signs in to GitHub", SecretString: "{}"}

  SlackSecret:
    Type: AWS::SecretsManager::Secret
    Properties: {Description: "whyred: posts to Slack", SecretString: "{}"}

  ChannelsSecret:
    Type: AWS::SecretsManager::Secret
    Properties: {Description: "whyred: pages through PagerDuty and signs outgoing webhooks", SecretString: "{}"}

  ApiSecret:
    Type: AWS::SecretsManager::Secret
    Properties:
      Description: "whyred: signs dashboard sessions and checks Slack's requests"
      GenerateSecretString:
        {SecretStringTemplate: "{}", GenerateStringKey: session_key, PasswordLength: 64, ExcludePunctuation: true}

  # One for all functions, so that one query follows a correlation id along the chain.
  LogGroup:
    Type: AWS::Logs::LogGroup
    Properties: {LogGroupName: !Sub "/whyred/${AWS::StackName}", RetentionInDays: 30}

  Monitoring:
    Type: AWS::CloudFormation::Stack
    Metadata: {cfn-lint: {config: {ignore_checks: [W3002]}}}  # `sam deploy` uploads the local file
    Properties:
      TemplateURL: monitoring.yaml
      Parameters:
        Stack: !Ref AWS::StackName
        AlarmEmail: !Ref AlarmEmail
        SilenceHours: !Ref SilenceHours
        DownloadQueue: !GetAtt DownloadQueue.QueueName
        DownloadDeadLetters: !GetAtt DownloadDeadLetters.QueueName
        ClassifyQueue: !GetAtt ClassifyQueue.QueueName
        ClassifyDeadLetters: !GetAtt ClassifyDeadLetters.QueueName
        TrackQueue: !GetAtt TrackQueue.QueueName
        TrackDeadLetters: !GetAtt TrackDeadLetters.QueueName
        NotifyQueue: !GetAtt NotifyQueue.QueueName
        NotifyDeadLetters: !GetAtt NotifyDeadLetters.QueueName

Outputs:
  WebhookUrl: {Value: !GetAtt IntakeFunctionUrl.FunctionUrl}
  DashboardUrl: {Value: !GetAtt ApiFunctionUrl.FunctionUrl}
  AlarmTopic: {Value: !GetAtt Monitoring.Outputs.AlarmTopic}
  LogGroup: {Value: !Ref LogGroup}
  Table: {Value: !Ref Table}
  Bucket: {Value: !Ref Bucket}
  DownloadQueueUrl: {Value: !Ref DownloadQueue}
  DownloadDeadLettersUrl: {Value: !Ref DownloadDeadLetters}
  ClassifyQueueUrl: {Value: !Ref ClassifyQueue}
  ClassifyDeadLettersUrl: {Value: !Ref ClassifyDeadLetters}
  TrackQueueUrl: {Value: !Ref TrackQueue}
  TrackDeadLettersUrl: {Value: !Ref TrackDeadLetters}
  NotifyQueueUrl: {Value: !Ref NotifyQueue}
  NotifyDeadLettersUrl: {Value: !Ref NotifyDeadLetters}
  WebhookSecretArn: {Value: !GetAtt WebhookSecret.Id}
  GithubSecretArn: {Value: !GetAtt GithubSecret.Id}
  SlackSecretArn: {Value: !GetAtt SlackSecret.Id}
  ChannelsSecretArn: {Value: !GetAtt ChannelsSecret.Id}
  ApiSecretArn: {Value: !GetAtt ApiSecret.Id}
