# Model-labelled rules for the keyed requirements of corpus/pairs, by pair and by position in its key.yaml.
#
# Each rule comes with a defect that must break it. `set` gives new values by JSON pointer, where null removes a key;
# `replace` gives a text and what takes its place. `unstated` says why no rule can state a requirement, and `partly` what
# its rules leave out.

pricing-gherkin:
  1:
    rules:
      - rule: IF Age = 47 and `Previous incidents?` is false THEN sets output.`Base price` = 500
        replace: [">500<", ">550<"]
  2:
    rules:
      - rule: IF Age = 17 and `Previous incidents?` is false THEN sets output.`Base price` = 800
        replace: [">800<", ">80<"]
      - rule: IF Age = 17 and `Previous incidents?` is true THEN sets output.`Base price` = 1000
        replace: ["&lt;21", "&lt;17"]
      - rule: IF Age = 47 and `Previous incidents?` is false THEN sets output.`Base price` = 500
        replace: ["&lt;21", "&lt;51"]
      - rule: IF Age = 47 and `Previous incidents?` is true THEN sets output.`Base price` = 600
        replace: [">600<", ">500<"]

receipt:
  1:
    rules:
      - rule: ALWAYS needs DetectLabels before AnalyzeExpense
        set: { /States/DetectLabels/Catch: [{ ErrorEquals: [States.ALL], Next: AnalyzeExpense }] }
      - rule: ALWAYS sets DetectLabels.input.Image.S3Object.Name = detail.object.key
        set: { /States/DetectLabels/Parameters/Image/S3Object/Name.$: $.detail.bucket.name }
  2:
    unstated: A rule cannot speak of one item of a list, here the confidence of one label.
  3:
    unstated: It is the other side of the same condition on one item of a list.
  4:
    partly: Three of the saved values come from items of a list.
    rules:
      - rule: IF AnalyzeExpense completed THEN does `Record receipt in database`
        set:
          /States/AnalyzeExpense/Next: Planted
          /States/Planted:
            Type: Choice
            Choices: [{ Variable: "$.vendorName[0]", IsPresent: true, Next: Record receipt in database }]
            Default: Fail
      - rule: ALWAYS sets `Record receipt in database`.input.Key.Id.S = detail.object.key
        set: { /States/Record receipt in database/Parameters/Key/Id/S.$: $$.Execution.Input.detail.bucket.name }

redshift-unload:
  1:
    partly: A rule cannot say that one text holds another field.
    rules:
      - rule: ALWAYS needs `Generate UUID` before ExecuteStatement
        set:
          /StartAt: Planted
          /States/Planted:
            Type: Choice
            Choices: [{ Variable: $.uuid, IsPresent: true, Next: ExecuteStatement }]
            Default: Generate UUID
  2:
    rules:
      - rule: IF `Generate UUID` completed THEN does ExecuteStatement
        set:
          /States/Generate UUID/Next: Planted
          /States/Planted:
            Type: Choice
            Choices: [{ Variable: $$.Execution.Input.redshift_database, StringEquals: test, Next: Query aborted or failed }]
            Default: ExecuteStatement
      - rule: ALWAYS sets ExecuteStatement.input.Database = redshift_database
        set:
          /States/ExecuteStatement/Parameters/Database.$: $$.Execution.Input.redshift_workgroup
          /States/ExecuteStatement/Parameters/WorkgroupName.$: $$.Execution.Input.redshift_database
      - rule: ALWAYS sets ExecuteStatement.input.WorkgroupName = redshift_workgroup
        set:
          /States/ExecuteStatement/Parameters/Database.$: $$.Execution.Input.redshift_workgroup
          /States/ExecuteStatement/Parameters/WorkgroupName.$: $$.Execution.Input.redshift_database
  3:
    rules:
      - rule: ALWAYS needs Wait before DescribeStatement
        set: { /States/ExecuteStatement/Next: DescribeStatement }
      - rule: ALWAYS needs DescribeStatement.Status is "FINISHED" before `Get manifest file`
        set: { "/States/Query finished?/Default": Get manifest file }
  4:
    rules:
      - rule: ALWAYS waits 5 seconds at Wait
        set: { /States/Wait/Seconds: 50 }
  5:
    rules:
      - rule: IF DescribeStatement.Status is one of ("FAILED", "ABORTED") THEN ends failed
        set: { /States/Query aborted or failed: { Type: Succeed } }
  6:
    rules:
      - rule: IF DescribeStatement.Status is "FINISHED" THEN does `Get manifest file`
        set:
          "/States/Query finished?/Choices/0/Next": Query aborted or failed
          "/States/Query finished?/Choices/1/Next": Get manifest file
  7:
    rules:
      - rule: IF `Get manifest file` failed THEN ends failed
        set: { /States/Manifest file not found: { Type: Succeed } }
  8:
    rules:
      - rule: IF `Get manifest file` completed THEN ends success
        set: { /States/Get manifest file/End: null, /States/Get manifest file/Next: Manifest file not found }
  9:
    unstated: A rule cannot say that a field is the JSON inside a text.

reserve-stock:
  1:
    partly: The stock is a number inside a text, which a rule cannot compare with the quantity.
    rules:
      - rule: ALWAYS needs `DynamoDB GetItem`.Item.status.S is "IN STOCK" before `Reserve Stock`
        replace: ['"And"', '"Or"']
      - rule: >-
          IF `Reserve Stock` reached THEN does `Update stock` AND does `Send stock reserved event`
          AND does `Write Item to InventoryReservationTable`
        set:
          /States/Reserve Stock/Branches/0/StartAt: Planted
          /States/Reserve Stock/Branches/0/States/Skipped: { Type: Succeed }
          /States/Reserve Stock/Branches/0/States/Planted:
            Type: Choice
            Choices: [{ Variable: $.quantity, NumericGreaterThan: 1, Next: Update stock }]
            Default: Skipped
  2:
    partly: The stock is a number inside a text, which a rule cannot compare with the quantity.
    rules:
      - rule: >-
          IF `DynamoDB GetItem`.Item.status.S is not "IN STOCK" THEN does `Send create-purchase-order event`
          AND does `Send stock unavailable event` AND does `Send stock unavailable notification`
        replace: ['"And"', '"Or"']

sales-lead:
  1:
    rules:
      - rule: ALWAYS needs `Check Identity` and `Check Address` before DetectSentiment
        set:
          /States/Validation/Catch/0/Next: DetectSentiment
          /States/Validation/Catch/0/ResultPath: $.error
          /States/DetectSentiment/Catch: [{ ErrorEquals: [States.ALL], Next: CustomValidationFailed }]
  2:
    rules:
      - rule: IF Validation completed THEN does DetectSentiment
        set:
          /States/Validation/Next: Planted
          /States/Planted:
            Type: Choice
            Choices: [{ Variable: $.data.comments, StringEquals: none, Next: NegativeSentimentDetected }]
            Default: DetectSentiment
      - rule: ALWAYS sets DetectSentiment.input.Text = data.comments
        set: { /States/DetectSentiment/Parameters/Text.$: "States.Format('{} {}', $.data.identity.email, $.data.comments)" }
  3:
    rules:
      - rule: IF DetectSentiment.Sentiment is "POSITIVE" THEN does `Add to FollowUp` AND does CustomerAddedToFollowup
        set: { "/States/Is Positive Sentiment?/Choices/0/StringEquals": Positive }
  4:
    rules:
      - rule: IF Validation failed THEN never `Add to FollowUp`
        set:
          /States/Validation/Catch/0/ResultPath: $.error
          /States/CustomValidationFailed/End: null
          /States/CustomValidationFailed/Next: Add to FollowUp
      - rule: IF Validation failed THEN needs ValidationException or CustomValidationFailed
        set:
          /States/Validation/Catch/0/Next: Planted
          /States/Planted: { Type: Succeed }
          /States/DetectSentiment/Catch: [{ ErrorEquals: [States.ALL], Next: CustomValidationFailed }]
      - rule: IF DetectSentiment.Sentiment is "NEGATIVE" THEN does NegativeSentimentDetected AND never `Add to FollowUp`
        set:
          "/States/Is Positive Sentiment?/Choices/0/Next": NegativeSentimentDetected
          "/States/Is Positive Sentiment?/Default": Add to FollowUp

traffic:
  1:
    partly: The last check is a condition in Java, whose variable no rule can name.
    rules:
      # The driver is looked up before the licence is validated, and that comes before the decision on the violation.
      - rule: ALWAYS needs `_93FFD317-476E-4624-84EF-994617572560` before `_95EFED1F-73F8-47E7-9604-A81EFE5DE8F5`
        replace: [targetRef="_93FFD317-476E-4624-84EF-994617572560", targetRef="_95EFED1F-73F8-47E7-9604-A81EFE5DE8F5"]
      - rule: ALWAYS needs `_95EFED1F-73F8-47E7-9604-A81EFE5DE8F5` before `_B076DF7E-91A5-47C7-B3FC-2C2EC06E5941`
        replace: [targetRef="_95EFED1F-73F8-47E7-9604-A81EFE5DE8F5", targetRef="_B076DF7E-91A5-47C7-B3FC-2C2EC06E5941"]
  2:
    unstated: The condition is in Java, so no rule can name its variable.
  3:
    unstated: The condition is in Java, so no rule can name its variable.
  4:
    unstated: It is keyed as no behaviour.
  5:
    unstated: What it depends on is worked out by code outside the workflow.
  6:
    unstated: The condition is in Java, so no rule can name its variable.
