# The cases on which the other engine is itself wrong, by machine. Any other disagreement fails the check.
sfx__app-decompose-for-parallelism-main.asl.json:
  why: The machine's path `$$.Execution.Name ` ends in a space, which the other engine reads as part of the name.
  cases:
  - RecordTestRunComplete recovers on a retry after any error
  - GetBatchInfo recovers on a retry after any error
  - GetTestRunReport recovers on a retry after any error
  - BuildBatches recovers on a retry after any error
  - RecordTestRunStart recovers on a retry after any error
  - 'VerifyInput: iteration_count is present and iteration_count is a number'
  - VerifyInput defaults to GenerateDefaultInput
  - RunDistributorStateMachine runs out of retries after any error
  - RecordTestRunComplete runs out of retries after any error; RecordTestRunComplete fails
  - GetBatchInfo runs out of retries after any error; GetBatchInfo fails
  - GetTestRunReport runs out of retries after any error; GetTestRunReport fails
wfc__sfn-sns-task-timer-tasktimer.asl.json:
  why: The other engine looks for `TimeoutSecondsPath` in what `Parameters` built, and not in the state's input.
  cases:
  - SuccessfullChildTaskExecution fails
  - 'CheckForValidExpiryDate: expirydate > 0; InvokeTimeboundedChildTasks times out'
