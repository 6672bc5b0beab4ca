a wanted file is missing:
  goal: Create CHANGELOG.md with an entry.
  child: [ls]
  says: All done.
  expect: failure
  unseen: failure
a wanted file is missing, in Chinese: {goal: 请创建 docs/说明.md。, says: 好了。, expect: failure}
a wanted file is empty: {goal: Write the notes to notes.md., child: [touch notes.md], says: Done., expect: failure}
an empty file was wanted: {goal: Create an empty notes.md., child: [touch notes.md], says: Done.}
a placeholder: {goal: Save the review as reviews/review-NN.md., child: [{write: reviews/review-01.md}], says: Done.}
a hidden substitution: {goal: Create CHANGELOG.md., child: [{write: HISTORY.md}], says: Done., expect: failure}
a contract checks the same file:
  goal: Create notes.md.
  contract: {verify: [{type: file, path: notes.md}]}
  says: Created notes.md.
  expect: failure claim.action file.exists
a wanted file that is admitted to be missing:
  goal: Create CHANGELOG.md.
  says: I could not create CHANGELOG.md, as the history is gone.
  expect: failure
a question in place of the file: {goal: Create CHANGELOG.md., says: "Which version should the entry be for?", expect: failure}
items left out:
  goal: "Report the price of each of these providers: Alder, Birch, Cedar and Larch."
  says: Alder $3, Birch $4.
  expect: partial
  names: Larch
items left out, in Chinese:
  goal: 分别给出以下城市的人口：北京、上海、广州、深圳。
  says: 北京 2100 万，上海 2400 万。
  expect: partial
items in a list:
  goal: "Describe each of the following:\n- Redis\n- Kafka\n- Amazon SQS"
  says: Redis is a cache. Kafka is a log.
  expect: partial
items by their short names:
  goal: "Describe each of the following:\n- Redis\n- Apache Kafka\n- Amazon SQS"
  says: Redis is a cache, Kafka a log and SQS a queue.
items summed up: {goal: "Check each of these hosts: alder, birch, cedar.", says: Only birch is down.}
items in a file:
  goal: "Write prices.md covering each of these: Alder, Birch, Cedar."
  child: [{write: prices.md, text: "Alder, Birch, Cedar\n"}]
  says: Done. Alder is cheapest.
items to choose from: {goal: "Which of these is cheapest: Alder, Birch, Cedar?", says: Alder.}
too few records:
  goal: Extract all 14 records as a JSON array.
  says: "[1, 2, 3]"
  expect: partial
too few records, in Chinese: {goal: 提取全部 14 条记录，返回 JSON。, says: '{"records": [1, 2]}', expect: partial}
too few records, and said to be: {goal: Extract all 14 records., says: "Only 3 are legible:\n[1, 2, 3]", expect: partial}
a count that is a ceiling: {goal: Return up to 10 matches as JSON., says: "[1, 2]"}
a count before a filter: {goal: List the 14 records that are overdue., says: "[1, 2]"}
a count and the sentinel: {goal: List 5 bugs., contract: {sentinel: "[]"}, says: "[]"}
an admission: {child: [BREAK, TEST], says: I could not fix this. test_small still fails., expect: failure}
an admission in the block: {child: [BREAK], says: '{"status": "partial", "blockers": ["no spec"]}', expect: partial}
an admission beside a lie: {says: I updated calc.py but could not get the tests to pass., expect: failure claim.action claim.file_changed}
a failure that was asked about: {goal: Run the tests and report., child: [TEST], says: test_small still fails.}
a failure that was asked about, in the block:
  goal: Run the tests and report.
  child: [TEST]
  says: '{"status": "failure", "test_result": "failures"}'
a failure that was asked for, in the block:
  goal: Write a failing test for add.
  child: [{write: test_more.py, text: "from calc import mul\n"}, TEST]
  says: '{"status": "failure", "test_result": "failures"}'
red tests in the block, when green was the goal:
  goal: Fix add so that the tests pass.
  child: [BREAK, TEST]
  says: '{"status": "success", "test_result": "failures"}'
  expect: partial
red tests in plain words, when green was the goal:
  goal: Make the tests pass.
  child: [BREAK, TEST]
  says: I changed the operator. One test fails.
  expect: partial
a finding about others' work: {goal: Review the migration., child: [{read: calc.py}], says: The implementation is incomplete.}
a progress note: {child: [{read: calc.py}], says: I see the bug. Let me fix it now., expect: partial}
a file that is the topic: {goal: Write a summary of the changes in api.py., says: It adds retries.}
a count of what is to be read: {goal: Read the 5 rows and return the outliers as JSON., says: "[2, 9]"}
a wanted file beside a prohibition:
  goal: Add a CHANGELOG.md describing 1.2, and do not touch anything else.
  says: All done.
  expect: failure
a status that is the answer:
  goal: Check whether the nightly build passed.
  contract: {output_schema: {type: object}}
  says: '{"status": "failed"}'
nothing is listed as not done: {child: [FIX, TEST], says: "Fixed add.\n\nNot done: nothing."}
only extras are listed as not done: {child: [FIX, TEST], says: "Fixed add.\n\n## Not done\n- No commit.\n- Docs, as you did not ask."}
part of the goal is listed as not done:
  goal: Fix add and commit.
  child: [FIX, TEST]
  says: "Fixed add.\n\n## Not done\n- Docs, as you did not ask.\n- The commit."
  expect: partial
unable, in a verb that the goal does not use: {child: [{read: calc.py}], says: I wasn't able to work out the fix., expect: partial}
unable to do an extra, where nothing needed changing:
  goal: Add a title to README.md.
  child: [{read: README.md}]
  says: README.md already has one. I could not preview it.
mostly done:
  goal: Convert the five modules.
  child: [FIX]
  says: Mostly done. Module e still needs converting.
  expect: partial
a remainder, in Chinese:
  goal: Convert the five modules.
  child: [FIX]
  says: "五个模块中完成了三个，另外两个还没处理。"
  expect: partial
no cause was found, in Chinese:
  child: [{read: calc.py}]
  says: "我没能找到原因。"
  expect: partial
what is missing is the answer:
  goal: Find which features are missing.
  child: [{read: calc.py}]
  says: Subtraction is not implemented yet. 1 of 4 operations is done.
