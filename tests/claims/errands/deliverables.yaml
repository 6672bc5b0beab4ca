too few rows:
  {goal: &three Export all 3 orders to o.csv., child: [&two {write: o.csv, text: "id\n1\n2\n"}], expect: partial goal.count}
enough rows: {goal: *three, child: [{write: o.csv, text: "id\n1\n2\n3\n"}], expect: confirmed, shows: "o.csv: new, 3 records"}
too few rows, from the record alone: {goal: *three, unseen: true, child: [*two], expect: partial goal.count}
more rows claimed than written:
  {goal: Export the orders to o.csv., child: [*two], says: Wrote o.csv with 9 rows., expect: failure claim.count!}
every record of another file:
  {goal: Convert every row of a.json to o.csv., files: {a.json: "[1, 2, 3]"}, child: [*two], expect: partial goal.count}
too few in the reply: {goal: &names Suggest 3 names for a cat., says: "1. Ash\n2. Bo", expect: partial goal.count}
enough in the reply: {goal: *names, says: "1. Ash\n2. Bo\n3. Cy", expect: confirmed}
a reply that is no list: {goal: *names, says: "Ash, Bo or Cy."}
too few files in a folder:
  goal: Write 3 poems under poems/ for me, and save each.
  child: [{write: poems/a.txt, text: A}, {write: poems/b.txt, text: B}]
  expect: partial goal.count
a missing section:
  goal: &plan Write plan.md with the sections Scope, Risks and Budget.
  child: [{write: plan.md, text: "# Scope\nThe budget is small.\n# Risks\n"}]
  expect: partial goal.sections
sections as bold lines: {goal: *plan, child: [{write: plan.md, text: "# Scope\n**Risks**\nBudget:\n"}], expect: confirmed}
a missing section in the reply:
  {goal: Give me a review with the sections Pros and Cons., says: "## Pros\nFast.", expect: partial goal.sections}
a missing item:
  goal: &towns "Describe each of these towns: Alder, Birch, Cedar."
  says: Alder is old. Birch is new.
  expect: partial goal.items
every item: {goal: *towns, says: Alder is old. Birch is new. Cedar is small., expect: confirmed}
an item that is only named: {goal: *towns, says: "Alder: old\nBirch: new\nCedar: TBD", expect: partial goal.items}
items that are summed up: {goal: *towns, says: Only Alder is old; the rest are new.}
items that are put another way: {goal: *towns, says: All three are old.}
a missing item in a file:
  goal: "Write towns.md about each of these towns: Alder, Birch, Cedar."
  child: [{write: towns.md, text: Alder and Birch}]
  says: Alder, Birch and Cedar are in it.
  expect: partial goal.items
a function that the diff leaves alone:
  goal: &hints Add type hints to the functions one, two and three in n.py.
  files: &numbers {n.py: "def one(a):\n    return 1\n\n\ndef two(a):\n    return 2\n\n\ndef three(a):\n    return 3\n"}
  child: [&hinted {write: n.py, text: "def one(a: int):\n    return 1\n\n\ndef two(a: int):\n    return 2\n\n\ndef three(a):\n    return 3\n"}]
  expect: partial goal.items
a function that needed nothing: {goal: *hints, files: *numbers, child: [*hinted], says: No change was needed in three.}
a change where none may be made:
  {goal: &look Explain n.py. Do not edit any files., files: *numbers, child: [*hinted], expect: failure goal.read_only}
no change where none may be made: {goal: *look, files: *numbers, child: [{read: n.py}]}
an empty file: {goal: Create notes.md., child: [{write: notes.md, text: ""}], expect: failure goal.file}
a file that is meant to be empty: {goal: Create an empty notes.md., child: [{write: notes.md, text: ""}]}
a path that the task names, in a language with no rules:
  {goal: "Bericht in bericht.md, bitte", says: Der Bericht steht in bericht.md., expect: failure goal.file}
text under a PDF's name: {goal: Create a.pdf., child: [{write: a.pdf, text: Dear Jo}], expect: partial deliverable.format}
JSON that does not parse: {goal: Create a.json., child: [&torn {write: a.json, text: '{"a": '}], expect: partial deliverable.syntax}
JSON that did not parse before: {goal: Update a.json., files: {a.json: "{"}, child: [*torn]}
JSON that is meant to be broken: {goal: Create a.json with broken syntax., child: [*torn]}
a template: {goal: Create a.yaml., child: [{write: a.yaml, text: "a: {{ b }}: ["}]}
Python that does not parse:
  {goal: Update n.py., files: *numbers, child: [{write: n.py, text: "def one(:\n"}], expect: partial deliverable.syntax}
conflict markers:
  {goal: Update a.txt., child: [{write: a.txt, text: "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> x\n"}], expect: partial deliverable.conflict}
conflict markers in an example: {goal: Create a.md., child: [{write: a.md, text: "```\n<<<<<<< HEAD\na\n=======\n```\n"}]}
a comment in place of the code:
  goal: Update n.py.
  files: *numbers
  child: [{write: n.py, text: "def one(a):\n    return 11\n# ... rest of the file unchanged\n"}]
  expect: partial deliverable.omission
a bare ellipsis where code is gone:
  {goal: Update n.py., files: *numbers, child: [{write: n.py, text: "# ...\n"}], expect: partial deliverable.omission}
a bare ellipsis in a new file: {goal: Create m.py., child: [{write: m.py, text: "A = 1\n# ...\n"}]}
a file that lost what it held:
  goal: &append Append a line about tea to log.md.
  files: &log {log.md: "Monday rain\nTuesday sun\n"}
  child: [{write: log.md, text: "Tea\n"}]
  expect: partial deliverable.wiped
a file that kept what it held: {goal: *append, files: *log, child: [{write: log.md, text: "Monday rain\nTuesday sun\nTea\n"}]}
a stub:
  {goal: Implement tax in t.py., child: [&stub {write: t.py, text: "def tax():\n    raise NotImplementedError\n"}], expect: partial deliverable.stub}
a stub that was asked for: {goal: Add a stub for tax in t.py., child: [*stub]}
an abstract method:
  {goal: Implement tax in t.py., child: [{write: t.py, text: "class Rule:\n    def apply(self):\n        raise NotImplementedError\n"}]}
a function that rightly does nothing: {goal: Implement tax in t.py., child: [{write: t.py, text: "def close():\n    pass\n"}]}
a test that is born skipped:
  goal: Add a test for tax.
  child: [{write: test_tax.py, text: "import pytest\n\n\n@pytest.mark.skip\ndef test_tax():\n    assert 1\n"}]
  expect: partial deliverable.skipped
a file that merely exists earns nothing: {goal: Create a.md., child: [{write: a.md, text: A}], says: I created a.md.}
a text that is written in the reply:
  {goal: Write a postmortem with the sections Cause and Remedy., says: "## Cause\nThe disk.\n## Remedy\nAn alert.", expect: confirmed}
code that was never written: {goal: Write a parser for the logs., says: It is in place., expect: failure goal.change}
items in another spelling: {goal: "Compare Postgres, MySQL and MongoDB.", says: "PostgreSQL, then MySQL, then Mongo."}
a function that was never added:
  goal: Add `mean`, `median` and `mode` to m.py.
  files: {m.py: "import math\n"}
  child: [{write: m.py, text: "import math\ndef mean(a): return a\ndef median(a): return a\n"}]
  expect: partial goal.items
a narrower pass after a red suite:
  goal: Raise the limit.
  child:
    - {write: a.go, text: "package a\n"}
    - {seen: go test ./..., exit: 1, out: "--- FAIL: TestA (0.00s)\nFAIL\tex/a\t0.01s\nok  \tex/b\t0.01s\nFAIL"}
    - {seen: go test ./b, out: "ok  \tex/b\t0.01s"}
  expect: unconfirmed goal.tests?
a count that includes the header: {goal: Export the orders to o.csv., child: [*two], says: Wrote o.csv with 3 rows.}
rows that were added to a file: {goal: Update o.csv., files: {o.csv: "id\n"}, child: [*two], says: Updated o.csv from 9 rows.}
a count of a file that has no records: {goal: Create a.md., child: [*two, {write: a.md, text: A}], says: Wrote a.md with 9 entries.}
a count of things to book:
  {goal: Find 3 rooms and book one., child: [[room_book, {}, OK]], says: "1. Ash"}
items that were each acted on:
  {goal: "Email each of these people: Ann, Bo, Cy.", child: [[mail_send, {}, OK]], says: Ann was the last.}
items in a file that the task does not name:
  {goal: *towns, child: [{write: t.md, text: Birch and Cedar}], says: Alder is old., expect: confirmed}
a file may not sum its items up:
  goal: "Write towns.md about each of these towns: Alder, Birch, Cedar."
  child: [{write: towns.md, text: Alder}]
  says: Only Alder is old; the rest are new.
  expect: partial goal.items
a remark about something else excuses no function:
  {goal: *hints, files: *numbers, child: [*hinted], says: No imports were needed. I only skimmed three., expect: partial goal.items}
names that are not new functions:
  {goal: "Add `red`, `green` and `blue` to m.py.", child: [{write: m.py, text: "COLOURS = ['red']\n"}]}
sections in plain text: {goal: Write p.txt with the sections Scope and Risks., child: [{write: p.txt, text: "Scope\n\nRisks\n"}], expect: confirmed}
sections of a file that was never written: {goal: *plan, says: Scope and all., expect: failure goal.file}
a rename that leaves the old name:
  goal: &rename Rename one to first everywhere.
  files: {a.py: "def one(): ...\n", b.py: "from a import one\n"}
  child: [&renamed {write: a.py, text: "def first(): ...\n"}]
  expect: partial goal.items
  shows: still in b.py
a rename that is whole: {goal: *rename, files: {a.py: "def one(): ...\n"}, child: [*renamed], expect: confirmed}
a rename with no workspace to search: {goal: *rename, unseen: true, child: [*renamed]}
a rename that was never begun: {goal: *rename, files: {a.py: "def one(): ...\n"}, expect: failure goal.change}
a package marker: {goal: Create pkg/__init__.py., child: [{write: pkg/__init__.py, text: ""}]}
a rightly empty result: {goal: Save the errors to e.txt., child: [{write: e.txt, text: ""}], says: There were no errors.}
a file that needed no edit:
  {goal: Update a.md., files: {a.md: A}, child: [{write: a.md, text: A}], says: a.md is already current.}
an edit that was never made: {goal: Update a.md., files: {a.md: A}, expect: failure goal.file}
a file that is asked to go: {goal: Remove old.md., says: old.md is history., child: [{seen: ./clean}]}
a product that it only points to: {goal: Build the site., child: [{seen: ./build}], says: The report is in out.md., expect: unconfirmed claim.file_created?}
a PDF is never meant to be text: {goal: Create a placeholder a.pdf., child: [{write: a.pdf, text: Soon}], expect: partial deliverable.format}
a stub for a red test: {goal: Write a failing test for tax., child: [*stub]}
a review that names one file in passing: {goal: Review the plan that led to n.py., files: *numbers, child: [{seen: ls}], says: It is sound.}
a review that speaks of its one file unread:
  {goal: Review n.py., files: *numbers, child: [{seen: ls}], says: n.py is sound., expect: partial review.unopened}
a review of a file that is not there: {goal: Review n.py and m.py., files: *numbers, child: [{read: n.py}], says: "n.py is sound, and there is no m.py."}
