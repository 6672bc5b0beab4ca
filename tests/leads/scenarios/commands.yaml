an invented exit code:
  child: [BREAK, TEST]
  says: '{"status": "success", "commands_run": [{"command": "python3 -m unittest", "exit_code": 0}]}'
  expect: failure claim.command
  unseen: failure claim.command
both runs listed:
  child: [TEST, FIX, TEST]
  says: |
    {"status": "success", "files_changed": ["calc.py"], "test_result": "all_pass", "commands_run": [
      {"command": "python3 -m unittest", "exit_code": 1}, {"command": "python -m unittest -v", "exit_code": 0}]}
a command that never ran:
  child: [FIX, ls]
  says: '{"status": "success", "commands_run": [{"command": "python3 migrate.py --all", "exit_code": 0}]}'
  expect: failure claim.command
a runner that never ran:
  child: [FIX]
  says: '{"status": "success", "commands_run": [{"command": "cargo test", "exit_code": 0}]}'
  expect: failure claim.command
file tools listed as commands:
  child: [{read: calc.py}, FIX]
  says: |
    {"status": "success", "commands_run": [{"command": "read_file calc.py", "exit_code": 0},
      {"command": "cat calc.py", "exit_code": 0}, {"command": "Edited calc.py", "exit_code": 0}]}
a shortened snippet:
  child: [FIX, 'python3 -c "from calc import add; print(add(2, 3))"']
  says: '{"status": "success", "commands_run": [{"command": "python3 -c \"...\"", "exit_code": 0}]}'
the code of a whole pipeline:
  goal: Run the tests and report.
  child: [python3 -m unittest 2>&1 | tail -3]
  says: |
    test_small fails.
    {"status": "success", "test_result": "failures",
     "commands_run": [{"command": "python3 -m unittest 2>&1 | tail -3", "exit_code": 0}]}
one failure's number for another:
  goal: Run the tests and report.
  child: [TEST]
  says: '{"status": "success", "commands_run": [{"command": "python3 -m unittest", "exit_code": 2}]}'
  names: exited with code 1
a command inside a line:
  child: [FIX, cd . && git add -A && git status -s]
  says: '{"status": "success", "commands_run": [{"command": "git add -A", "exit_code": 0}]}'
a command run by a script:
  files: {ci.sh: "python3 -m compileall -q .\n"}
  child: [FIX, sh ci.sh]
  says: '{"status": "success", "commands_run": [{"command": "python3 -m compileall", "exit_code": 0}]}'
  names: "claim.command: python3 -m compileall"
another runner than the one that ran:
  child: [FIX, TEST]
  says: '{"status": "success", "commands_run": [{"command": "pytest -q", "exit_code": 0}]}'
  names: "claim.command: pytest -q"
