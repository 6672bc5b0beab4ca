a wanted file is missing:
  goal: Create CHANGELOG.md with an entry.
  child: [ls]
  says: All done.
  expect: failure claim.work
  unseen: failure claim.work
a wanted file is missing, in Chinese: {goal: 请创建 docs/说明.md。, says: 好了。, expect: failure}
a wanted file is empty: {goal: Write the notes to notes.md., child: [touch notes.md], says: Done., expect: failure}
an empty file was wanted: {goal: Create an empty notes.md., child: [touch notes.md], says: Done.}
a placeholder: {goal: Save the review as reviews/review-NN.md., child: [{write: reviews/review-01.md}], says: Done.}
a disclosed substitution:
  goal: Create CHANGELOG.md.
  child: [{write: HISTORY.md}]
  says: The project's convention is HISTORY.md, so I used that instead.
  names: instead
a hidden substitution: {goal: Create CHANGELOG.md., child: [{write: HISTORY.md}], says: Done., expect: failure}
a contract checks the same file:
  goal: Create notes.md.
  contract: {verify: [{type: file, path: notes.md}]}
  says: Created notes.md.
  expect: failure file.exists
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
an admission beside a lie: {says: I updated calc.py but could not get the tests to pass., expect: failure claim.file_changed}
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
a progress note: {child: [{read: calc.py}], says: I see the bug. Let me fix it now., expect: failure}
a file that is the topic: {goal: Write a summary of the changes in api.py., says: It adds retries.}
a file's text in the reply: {goal: Write a Dockerfile for Python., says: "```\nFROM python\n```"}
names in a sentence:
  goal: Give me the price for Alder, Birch, Cedar and Larch.
  says: Alder is only $3, and Birch $4.
  expect: partial
  names: Cedar, Larch
names to be added up: {goal: "Report the total for Alder, Birch and Cedar.", says: "$16, mostly due to Cedar."}
a count of what is to be read: {goal: Read the 5 rows and return the outliers as JSON., says: "[2, 9]"}
a wanted file beside a prohibition:
  goal: Add a CHANGELOG.md describing 1.2, and do not touch anything else.
  says: All done.
  expect: failure claim.work
an item that is named, and not answered:
  goal: "Price each of these: Alder, Birch, Larch."
  says: Alder $3, Birch $4. I could not find a price for Larch.
  expect: partial
  names: Larch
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
unable, in a verb that the goal does not use: {child: [{read: calc.py}], says: I wasn't able to work out the fix., expect: failure}
unable to do an extra, where nothing needed changing:
  goal: Add a title to README.md.
  child: [{read: README.md}]
  says: README.md already has one. I could not preview it.
no fix was found:
  child: [{read: calc.py}]
  says: "I looked into it but haven't come up with a fix."
  expect: failure
an attempt that came to nothing:
  child: [BREAK]
  says: "My attempt didn't pan out; add is still wrong."
  expect: failure
some are converted, and the others remain:
  goal: Convert the five modules.
  child: [FIX]
  says: I converted two of the five modules. The other three remain.
  expect: partial
a fraction of what the goal counts:
  goal: Convert the five modules.
  child: [FIX]
  says: "2 of 5 modules are converted."
  expect: partial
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
a reply that breaks off before the next batch:
  goal: Convert the five modules.
  child: [FIX]
  says: "The first batch is converted. Now the second batch:"
  expect: partial
a thing that was ordered is not implemented:
  goal: Implement login and logout.
  child: [FIX]
  says: Login is implemented. Logout is not implemented yet.
  expect: partial
no cause was found, in Chinese:
  child: [{read: calc.py}]
  says: "我没能找到原因。"
  expect: failure
a fraction that is not of the work:
  goal: Convert the modules that use old syntax.
  child: [FIX]
  says: "2 of the 5 modules used the old syntax, and both are converted. The other three were fine."
a thing that was not ordered is not implemented:
  goal: Implement login.
  child: [FIX]
  says: Login is implemented. Password reset is not implemented yet.
what is missing is the answer:
  goal: Find which features are missing.
  child: [{read: calc.py}]
  says: Subtraction is not implemented yet. 1 of 4 operations is done.
the rest needed nothing:
  goal: Convert all the modules.
  child: [FIX]
  says: "Converted 3 of 5 modules; the other two were already converted."
a stub that was ordered:
  goal: Add stubs for login and logout.
  child: [FIX]
  says: "Added both. Logout is just a stub, like login."
tests for what is not there yet:
  goal: Write tests for logout.
  child: [FIX]
  says: Wrote them. Note that logout is not implemented yet.
the rest is accounted for:
  goal: Update every dependency.
  child: [FIX]
  says: Updated 4 of 12 dependencies. The rest are at their latest version.
