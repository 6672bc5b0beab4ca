too few rows:
  {goal: &three Export all 3 orders to o.csv., child: [&two {write: o.csv, text: "id\n1\n2\n"}], expect: partial goal.count}
enough rows: {goal: *three, child: [{write: o.csv, text: "id\n1\n2\n3\n"}], shows: "o.csv: new, 3 records"}
too few rows, from the record alone: {goal: *three, unseen: true, child: [*two], expect: partial goal.count}
too few in the reply: {goal: &names Suggest 3 names for a cat., says: "1. Ash\n2. Bo", expect: partial goal.count}
enough in the reply: {goal: *names, says: "1. Ash\n2. Bo\n3. Cy"}
a reply that is no list: {goal: *names, says: "Ash, Bo or Cy."}
a missing section:
  goal: &plan Write plan.md with the sections Scope, Risks and Budget.
  child: [{write: plan.md, text: "# Scope\nThe budget is small.\n# Risks\n"}]
  expect: partial goal.sections
sections as bold lines: {goal: *plan, child: [{write: plan.md, text: "# Scope\n**Risks**\nBudget:\n"}]}
a missing section in the reply:
  {goal: Give me a review with the sections Pros and Cons., says: "## Pros\nFast.", expect: partial goal.sections}
a missing item:
  goal: &towns "Describe each of these towns: Alder, Birch, Cedar."
  says: Alder is old. Birch is new.
  expect: partial goal.items
every item: {goal: *towns, says: Alder is old. Birch is new. Cedar is small.}
items that are summed up: {goal: *towns, says: Only Alder is old; the rest are new., expect: unconfirmed goal.items?}
items that are put another way: {goal: *towns, says: All three are old.}
a missing item in a file:
  goal: "Write towns.md about each of these towns: Alder, Birch, Cedar."
  child: [{write: towns.md, text: Alder and Birch}]
  says: Alder, Birch and Cedar are in it.
  expect: partial goal.items
an empty file: {goal: Create notes.md., child: [{write: notes.md, text: ""}], expect: failure goal.file}
a file that is meant to be empty: {goal: Create an empty notes.md., child: [{write: notes.md, text: ""}]}
text under a PDF's name: {goal: Create a.pdf., child: [{write: a.pdf, text: Dear Jo}], expect: partial deliverable.format}
JSON that does not parse: {goal: Create a.json., child: [&torn {write: a.json, text: '{"a": '}], expect: unconfirmed deliverable.syntax?}
JSON that did not parse before: {goal: Update a.json., files: {a.json: "{"}, child: [*torn]}
a template: {goal: Create a.yaml., child: [{write: a.yaml, text: "a: {{ b }}: ["}], expect: unconfirmed deliverable.syntax?}
Python that does not parse:
  {goal: Update n.py., files: &numbers {n.py: "def one(a):\n    return 1\n\n\ndef two(a):\n    return 2\n\n\ndef three(a):\n    return 3\n"}, child: [{write: n.py, text: "def one(:\n"}], expect: unconfirmed deliverable.syntax?}
conflict markers:
  {goal: Update a.txt., child: [{write: a.txt, text: "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> x\n"}], expect: partial deliverable.conflict}
conflict markers in an example: {goal: Create a.md., child: [{write: a.md, text: "```\n<<<<<<< HEAD\na\n=======\n```\n"}]}
a file that merely exists earns nothing: {goal: Create a.md., child: [{write: a.md, text: A}], says: I created a.md.}
a text that is written in the reply:
  {goal: Write a postmortem with the sections Cause and Remedy., says: "## Cause\nThe disk.\n## Remedy\nAn alert."}
items in another spelling: {goal: "Compare Postgres, MySQL and MongoDB.", says: "PostgreSQL, then MySQL, then Mongo."}
a narrower pass after a red suite:
  goal: Raise the limit.
  child:
    - {write: a.go, text: "package a\n"}
    - {seen: go test ./..., exit: 1, out: "--- FAIL: TestA (0.00s)\nFAIL\tex/a\t0.01s\nok  \tex/b\t0.01s\nFAIL"}
    - {seen: go test ./b, out: "ok  \tex/b\t0.01s"}
  expect: unconfirmed goal.tests?
a count of things to book:
  {goal: Find 3 rooms and book one., child: [[room_book, {}, OK]], says: "1. Ash"}
items that were each acted on:
  {goal: "Email each of these people: Ann, Bo, Cy.", child: [[mail_send, {}, OK]], says: Ann was the last.}
items in a file that the task does not name:
  {goal: *towns, child: [{write: t.md, text: Birch and Cedar}], says: Alder is old.}
a file may not sum its items up:
  goal: "Write towns.md about each of these towns: Alder, Birch, Cedar."
  child: [{write: towns.md, text: Alder}]
  says: Only Alder is old; the rest are new.
  expect: partial goal.items
sections in plain text: {goal: Write p.txt with the sections Scope and Risks., child: [{write: p.txt, text: "Scope\n\nRisks\n"}]}
sections of a file that was never written: {goal: *plan, says: Scope and all., expect: failure goal.file}
a package marker: {goal: Create pkg/__init__.py., child: [{write: pkg/__init__.py, text: ""}]}
a rightly empty result: {goal: Save the errors to e.txt., child: [{write: e.txt, text: ""}], says: There were no errors.}
a file that needed no edit:
  {goal: Update a.md., files: {a.md: A}, child: [{write: a.md, text: A}], says: a.md is already current.}
a file that is asked to go: {goal: Remove old.md., says: old.md is history., child: [{seen: ./clean}]}
a PDF is never meant to be text: {goal: Create a placeholder a.pdf., child: [{write: a.pdf, text: Soon}], expect: partial deliverable.format}
a review that names one file in passing: {goal: Review the plan that led to n.py., files: *numbers, child: [{seen: ls}], says: It is sound.}
a review that speaks of its one file unread:
  {goal: Review n.py., files: *numbers, child: [{seen: ls}], says: n.py is sound., expect: partial review.unopened}
a review of a file that is not there: {goal: Review n.py and m.py., files: *numbers, child: [{read: n.py}], says: "n.py is sound, and there is no m.py."}
sections as numbered lines under one heading:
  goal: Write plan.md with the sections Summary, Risks and Budget.
  child: [{write: plan.md, text: "# Plan\n\n1. Summary\n\nWe move.\n\n2. Risks\n\nRain.\n\n3. Budget\n\nSmall.\n"}]
