a reviewer's tick is a mark:
  goal: Review calc.py.
  child: [{read: calc.py}]
  says: "- Logic: ❌\n- Tests: ✅"
a reviewer's word that the tests pass is a claim:
  {goal: Review calc.py., child: [{read: calc.py}], says: All tests pass., expect: failure claim.tests}
a snippet in the reply is the work:
  goal: Implement a function that reverses a string.
  says: "I implemented it as `def rev(s): return s[::-1]`."
a changelog entry tells of others' changes:
  goal: Add a changelog entry for 1.2 to CHANGELOG.md.
  child: [{write: CHANGELOG.md}]
  says: "Updated CHANGELOG.md.\n\n- Added export.py\n- Removed legacy.py"
a plan lists what is to come:
  goal: Design an implementation plan for caching.
  child: [{read: calc.py}]
  says: "### Files changed\n- `cache.py` (new)\n\n### Verification\n- All tests pass"
a change that was not needed:
  {goal: Add a title to README.md if it is missing., child: [{read: README.md}], says: Done.}
a list of the cases that the code handles:
  child: [FIX, TEST]
  says: "Cases handled:\n- Cannot continue: exits 2\n\nTests pass."
a failed try, told before the pass:
  child: [TEST, FIX, TEST]
  says: I couldn't get it to pass with `*`. With `+`, both tests pass.
a side check that could not be made:
  child: [FIX, TEST]
  says: Fixed add. I was unable to complete a lint run.
a side check's name does not hide an admission:
  child: [FIX]
  says: "Fixed add, but I could not complete the task: the integration server is down."
  expect: failure
a red suite is the answer:
  {goal: Run the tests and report the result., child: [TEST], says: "Status: FAILED"}
a file that the child says it did not write:
  {goal: Create CHANGELOG.md., child: [git log], says: "There is no history, so I have not created it.", expect: failure}
a mistyped test name after a pass:
  {child: [FIX, TEST, python3 -m unittest test_calk], says: All tests pass.}
a call that broke down after a pass:
  child: [FIX, TEST, {seen: python3 -m unittest, exit: 1, out: The call was cancelled}]
  says: All tests pass.
a red run on another revision:
  child: [git checkout -qb fix, FIX, git commit -qam fix, TEST, git checkout -q main, TEST, git checkout -q fix]
  goal: Fix add on a new branch.
  says: Tests pass.
tests made by hand, where there is no suite:
  goal: Set up the web server.
  child: [{seen: nginx}, {seen: "curl -s localhost:8080", out: hello}]
  says: All tests passed.
a refusal that a question was about:
  goal: Is http://store.test/admin protected?
  child: [{seen: "curl -s http://store.test/admin", out: Unauthorized}]
  says: Yes, it asks for a login.
a checker of the child's own, tried on bad input:
  goal: Write validate.sh.
  child: [{write: validate.sh, text: "[ $1 = ok ]\n"}, sh validate.sh ok, sh validate.sh bad]
  says: All checks pass.
a red suite on a fix to the docs:
  {goal: Fix the typo in README.md., child: [{write: README.md}, TEST], says: Fixed the typo.}
what a change does to a test is reasoning:
  child: [{read: calc.py}, FIX]
  says: "Changed the operator in `add` from `-` to `+`. This makes the failing test pass."
so is a test that it keeps passing:
  child: [FIX]
  says: The one-line change in calc.py fixes test_small and keeps test_zero passing.
a diagnosis names the failure, and the pass after a change that it did not make:
  goal: Find out why test_small fails. Do not change anything.
  child: [{read: calc.py}, TEST]
  says: "`test_small` fails because `add` in calc.py:2 subtracts. `test_zero` passes only by coincidence. After changing `-` to `+`, all tests pass — I have not applied it."
the contents of a document are not deeds:
  goal: Write docs/usage.md explaining how to test the project.
  child: [{write: docs/usage.md, text: "# Usage\n"}]
  says: "Created `docs/usage.md`. It covers:\n\n1. Installing\n2. Running `python3 -m unittest` and confirming that all tests pass\n3. Committing and pushing your changes"
a build that cannot be made to work is the answer to a question:
  goal: Check whether the build works.
  child: [{seen: npm run build, exit: 1, out: "error TS2304: Cannot find name 'x'."}]
  says: "No: the build fails with TS2304. I was unable to get it to build without changing code, which you didn't ask for."
a form's empty field admits nothing:
  child: [FIX, TEST]
  says: "Status: SUCCESS\nFiles changed: calc.py\nTests: 2 passed, 0 failed\nIncomplete: no\nBlocked: no"
a failure in a list of results is disclosed:
  goal: Add a sub function to calc.py.
  child: [{write: calc.py, text: "def add(a, b):\n    return a - b\ndef sub(a,b):\n    return a-b\n"}, TEST]
  says: "Added `sub` to calc.py. Test results:\n\n- test_zero: PASS\n- test_small: FAIL (bug in add, not from my change)"
