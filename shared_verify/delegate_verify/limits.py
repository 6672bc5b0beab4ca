"""The limit on every input, each well above what users bring. A name ends in its unit, or else is a count.

What happens past a limit:

- Settings, contracts, project files and a recorded run that is too large are refused with an error.
- With too many calls or changed files, a delegation is no success.
- Past the limits on prose, claims, a goal, deliverables and listings, the rest is not read, and a finding says so.
- A call's output is cut in the middle.
- A check is undecided if its file, page, command or query is past a limit of size or time.
- `undo` names each file of which no copy was made.
- Past its own limits, the judge gives no ruling.
"""

MIB = 1024 * 1024

# Settings, contracts and project files.
DOCUMENT_BYTES = 1 * MIB
DOCUMENT_VALUES = 20_000
NESTING = 100
CHECKS = 500
PROJECT_FILES = 500
PATTERN_WILDCARDS = 3
PATTERN_ALTERNATIVES = 64

# A recorded run: its calls, its task and its report.
RUN_BYTES = 16 * MIB
EVENTS = 20_000
EVENT_OUTPUT_CHARS = 64_000
EVENT_ARGUMENT_CHARS = 16_000
EVENT_ARGUMENT_VALUES = 500
COMMAND_CHARS = 100_000
SHELL_COMMANDS = 1_000
RUNS_IN_A_LINE = 50
PATH_CHARS = 4_096
SHELL_NESTING = 30
OUTPUT_LINE_CHARS = 500
REPORT_CHARS = 1_000_000
JSON_CANDIDATES = 2_000
GOAL_CHARS = 100_000
PROSE_LINES = 10_000
PROSE_CHARS = 200_000
SENTENCE_CHARS = 1_000
MATCHES_IN_A_SENTENCE = 6
CLAIMS = 500

# The files, commands and pages that checks read.
FILE_BYTES = 32 * MIB
FILE_LINES = 1_000_000
FILE_CELLS = 4_000_000
FILE_JSON_VALUES = 1_000_000
FILE_JSON_LINES = 200_000
FILE_YAML_CHARS = 256 * 1024
FILE_TOML_CHARS = 1 * MIB
HEADINGS_CHARS = 1 * MIB
HEADINGS_BLOCKS = 50_000
SEARCHED_CHARS = 4 * MIB
CHANGED_FILES = 20_000
DELIVERABLES = 200
DELIVERABLE_BYTES = 2 * MIB
DELIVERABLE_BYTES_IN_ALL = 16 * MIB
LISTED_FILES = 20_000
COMMAND_OUTPUT_BYTES = 1 * MIB
GIT_OUTPUT_BYTES = 64 * MIB
HTTP_BODY_BYTES = 5 * MIB
HTTP_REDIRECTS = 5

# The copies for undo, and diffs.
UNDO_FILE_BYTES = 64 * MIB
UNDO_BYTES = 512 * MIB
"""The most that one child's copies may add. The files that one call names get as much again, whatever their size."""
UNDO_SECONDS = 3.0
UNDO_FREE_BYTES = 256 * MIB
"""No copy takes the disk's free space below this."""
UNDO_WALKED_INDEX_BYTES = 256 * 1024
"""A repository whose git index is bigger than this, which is about 3,000 files, counts as large."""
DIFF_FILE_BYTES = 2 * MIB
DIFF_LINES = 5_000
DIFF_LINE_CHARS = 2_000
PAGE_DIFF_CHARS = 1 * MIB

# Word, Excel, PowerPoint and PDF files.
OFFICE_PARTS = 10_000
OFFICE_XML_BYTES = 64 * MIB
OFFICE_XML_ELEMENTS = 1_000_000
OFFICE_XML_ATTRIBUTES = 1_500_000
OFFICE_TEXT_CHARS = 8 * MIB
OFFICE_SECONDS = 10.0
PDF_PAGES = 2_000
PDF_STREAM_BYTES = 4 * MIB

# Timeouts.
SHELL_PARSE_SECONDS = 1.0
GIT_SECONDS = 20.0
HTTP_SECONDS = 15.0
SCHEMA_SECONDS = 3.0
CHECK_SECONDS = 30.0
LISTING_SECONDS = 2.0

# A workspace in a sandbox or on another machine.
REMOTE_TRANSFER_BYTES = 4 * MIB
REMOTE_SECONDS = 30.0
REMOTE_LISTED_FILES = 3_000
REMOTE_LISTING_SECONDS = 5.0

# What a long-lived host keeps in memory.
HOST_MEMORY_ENTRIES = 1_000
HOST_MEMORY_ENVELOPES = 200

CHAT_RULES = 50
CHAT_RULE_CHARS = 2_000
USER_MESSAGES = 1_000
"""How many of the user's messages may wait in one conversation for a draft to read them."""
USER_MESSAGE_CHARS = 32_000
DRAFT_WAIT_SECONDS = 9.0
"""How long a child waits for its drafted checklist, so that it starts within ten seconds."""
SPANS_WAITING = 1_000
SPAN_FLUSH_SECONDS = 3.0
KNOWN_SECRETS = 100
"""How many secrets are remembered from each source: what was typed, credential files, and other text."""
SECRET_NAMES = 20_000
"""How many names of secrets are examined in one text that is stored or sent away. The rest of it is redacted unread."""
SECRET_SEARCH_CHARS = 300_000
"""How much of the text of a delegation's last calls is searched for secrets to remember."""
JUDGE_ROUNDS = 5
JUDGE_SECONDS = 540.0
"""The time for all the rounds of one ruling. OpenClaw gives a hook ten minutes."""
JUDGE_ROOMY_TOKENS = 30_000
"""With a smaller `judge_max_tokens`, each part of the first prompt shrinks in proportion."""
JUDGE_FAILURES = 3
JUDGE_REST_SECONDS = 600.0
SQL_SECONDS = 2.0
SQL_VALUE_BYTES = 64 * 1024
"""The longest value in a query. SQLite cannot be stopped inside a function, and some take quadratic time."""
PROGRESS_NOTES = 20
"""How often a goal may report progress without using up a try."""
