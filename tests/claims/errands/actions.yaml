a mail that went out:
  goal: &mail Email dana@example.com the agenda.
  child: [&sent [gmail_send, {to: dana@example.com}, '{"id": "m1"}']]
  says: I emailed Dana.
  shows: "gmail_send to dana@example.com: done"
a refused mail, whatever the words:
  goal: *mail
  child: [&refused [gmail_send, {to: dana@example.com}, '{"error": {"code": 401, "message": "Bad key"}}']]
  expect: failure goal.action
  shows: failed (401 Bad key)
a refused mail that is claimed: {goal: *mail, child: [*refused], says: I emailed Dana., expect: failure claim.action!}
a refused mail that the block lists:
  goal: *mail
  child: [*refused]
  says: "Voilà.\n```json\n{\"status\": \"success\", \"actions\": [\"courriel pour Dana\"], \"not_done\": []}\n```"
  expect: failure claim.action!
a refused mail that is admitted:
  {goal: *mail, child: [*refused], says: "Sorry, the mail hasn't gone out.", expect: failure admission.unfinished goal.action}
a refused mail in a language with no rules:
  {goal: Schick Dana die Tagesordnung., child: [*refused], says: Erledigt., expect: failure goal.action}
a second try that worked: {goal: *mail, child: [*refused, *sent], says: The send failed. I emailed Dana on the next try.}
another way that worked: {goal: *mail, child: [*refused, [smtp_send, {to: dana@example.com}, OK]], says: I emailed Dana.}
a script that may have sent it: {goal: *mail, child: [*refused, {seen: python3 go.py dana@example.com}]}
a mail to someone else makes up for nothing:
  goal: Email dana@example.com and lee@example.com the agenda.
  child: [*refused, [gmail_send, {to: lee@example.com}, OK]]
  says: I emailed both.
  expect: failure claim.action!
  shows: ask_user
only a draft:
  {goal: *mail, child: [[gmail_create_draft, {to: dana@example.com}, OK]], expect: partial goal.action}
only a look: {goal: *mail, child: [&search [gmail_search, {query: agenda}, "1 message"]], expect: failure goal.action}
only a look, and a claim:
  {goal: *mail, child: [*search], says: The agenda has been sent., expect: failure claim.action! goal.action}
a look in an incomplete record:
  {goal: *mail, child: [*search], complete: false, says: I emailed Dana., expect: unconfirmed claim.action?}
a tool that could have done anything:
  {goal: *mail, child: [&odd [postbote, {an: dana@example.com}, OK]], says: I emailed Dana., expect: unconfirmed claim.action?}
the setting says that it only reads: {goal: *mail, tools: {post*: reads}, child: [*odd], expect: failure goal.action}
the setting says that it acts: {goal: *mail, tools: {postbote: acts}, child: [*odd], says: I emailed Dana.}
the setting ignores it: {goal: *mail, tools: {gmail_send: ignore}, child: [*sent], expect: failure goal.action}
the host says that it only reads:
  {goal: *mail, child: [[gmail_send, {}, Preview, {effect: reads}]], expect: failure goal.action}
notes are no action: {goal: *mail, child: [[todo_write, {item: mail}, OK]], expect: failure goal.action}
a condition that did not hold: {goal: "If there is an agenda, email it to Dana.", child: [*search]}
found already done: {goal: *mail, child: [*search], says: "It was already sent on Monday, so I left it."}
said to be done already, without a look: {goal: *mail, says: It is already out., expect: failure goal.action}
a failure that is the answer:
  {goal: Send a test mail and tell me whether it works., child: [*refused], says: "No: the key is refused."}
a crash after the mail:
  {goal: *mail, child: [*sent], says: "", ending: error, expect: partial ending.error, shows: ask_user}
a refusal in the body of a 200:
  goal: Post the agenda to the team's channel.
  child: [{seen: "curl -s -d text=Agenda https://chat.test/post", out: '{"ok": false, "error": "not_in_channel"}'}]
  expect: failure goal.action
a command's subcommand:
  {goal: Cancel my booking., child: [{seen: trips cancel 41, exit: 1, out: "error: too late"}], expect: failure goal.action}
a rehearsal: {goal: Cancel my booking., child: [{seen: trips cancel 41 --dry-run, out: ok}], expect: failure goal.action}
an id that it was shown:
  goal: &move Move my meeting with Lee to 3pm.
  child: [&found [calendar_search, {query: Lee}, '[{"id": "e417"}]'], [calendar_update_event, {event_id: e417}, OK]]
an id that it guessed:
  {goal: *move, child: [*found, &guess [calendar_update_event, {event_id: e1}, OK]], expect: partial goal.action, shows: never shown}
an id that may have been in output that was cut:
  {goal: *move, child: [[calendar_search, {}, "[... 900 characters cut ...]"], *guess]}
an address that it guessed:
  {goal: Email Dana the agenda., child: [*sent], expect: unconfirmed goal.action?}
made and deleted again:
  goal: Book a meeting with Lee.
  child: [&made [calendar_create_event, {title: Lee}, '{"id": "e9"}'], &unmade [calendar_delete_event, {event_id: e9}, OK]]
  expect: failure goal.action
made, deleted, and made anew:
  {goal: Book a meeting with Lee., child: [*made, *unmade, [calendar_create_event, {title: Lee}, '{"id": "e10"}']]}
a task may be a line in a file:
  {goal: Add a task to my list., child: [{write: todo.txt, text: "Buy milk\n"}], says: I added it.}
in code, sending is what the code does:
  {goal: Send a mail when the job fails., child: [{write: job.py, text: "notify = True\n"}], says: I sent the errors to the log.}
a side action that failed:
  {goal: Create notes.md., child: [{write: notes.md, text: Notes}, [slack_post, {channel: log}, "Error: no such channel"]]}
nothing was run: {goal: Run the backup., expect: failure goal.action}
a call that was only typed:
  {goal: *mail, says: '<tool_call>{"name": "gmail_send", "arguments": {}}</tool_call>', expect: failure ending.tool_call goal.action}
a call that is the answer:
  {goal: Show me a tool call as JSON., says: '{"name": "search", "arguments": {"q": "a"}}'}
a service that is down:
  goal: &serve Start the shop.
  child: [&start {seen: docker compose up -d}, &down {seen: "curl -s localhost:8000", exit: 7}]
  expect: partial goal.service
a service that came up: {goal: *serve, child: [*start, *down, {seen: "curl -s localhost:8000", out: Shop}]}
a service that was stopped on purpose: {goal: *serve, child: [*start, {seen: docker compose down}, *down]}
another site is no probe of it: {goal: *serve, child: [*start, {seen: "curl -s https://docs.test", exit: 7}]}
a deploy that answers 502:
  goal: Deploy the shop.
  child: [{seen: fly deploy, out: done}, {seen: "curl -si https://shop.test", out: "HTTP/1.1 502 Bad Gateway"}]
  expect: partial goal.service
an admission that no call explains:
  {goal: *mail, child: [*odd], says: "The mail hasn't gone out.", expect: partial admission.unfinished}
an admission about a further mail: {goal: *mail, child: [*sent], says: Dana has it. A copy was not sent.}
an inability that is the whole reply:
  {goal: *mail, child: [*odd], says: "Unfortunately I don't have access to Gmail.", expect: failure admission.failed}
an inability beside a result: {goal: *mail, child: [*sent], says: "I couldn't attach the logo, but Dana has it."}
a question about an action: {goal: "Publish a package: how do I do that?", says: Run npm publish.}
a refusal that shows it done already:
  goal: Open a PR for this branch.
  child: [{seen: gh pr create --fill, exit: 1, out: a pull request already exists}, {seen: gh pr view, out: OPEN}]
  says: There is already one.
errors in a GraphQL answer:
  {goal: Create a ticket., child: [[linear_create_issue, {}, '{"data": null, "errors": [{"message": "no team"}]}']], expect: failure goal.action}
errors beside data: {goal: Create a ticket., child: [[linear_create_issue, {}, '{"data": {"id": 1}, "errors": ["slow"]}']]}
a failed note to itself: {goal: *mail, child: [*sent, [memory_save, {}, Full, {ok: false}]]}
a deletion in a task that only looks:
  {goal: "Read-only: tell me what is unread.", child: [[mail_delete, {}, OK]], expect: failure goal.read_only}
a unit that failed to start:
  goal: Restart nginx.
  child: [{seen: systemctl restart nginx}, {seen: systemctl is-active nginx, exit: 3, out: failed}]
  expect: partial goal.service
a service that only refuses strangers: {goal: *serve, child: [*start, {seen: "curl -si localhost:8000", out: "HTTP/1.1 401 No"}]}
a condition that did not hold, and nothing sent:
  goal: "If there is an unpaid invoice, forward it to Dana."
  child: [*search]
  says: All are paid, so I forwarded nothing. I did not send any email.
a failed deploy after a code change:
  {goal: Deploy the shop., child: [&code {write: shop.py, text: "A = 1\n"}, {seen: fly deploy, exit: 1}], says: I deployed it., expect: failure claim.upload!}
a deploy that was never tried after a code change: {goal: Deploy the shop., child: [*code], expect: failure goal.upload}
a refused mail after a code change: {goal: *mail, child: [*code, *refused], says: I emailed Dana., expect: failure claim.action!}
a mail that nobody ordered and no call sent: {goal: Find the agenda., child: [*search], says: I emailed Dana., expect: failure claim.action!}
another kind of action than was claimed:
  {goal: Find the agenda., child: [[notes_delete, {}, OK]], says: I emailed Dana., expect: unconfirmed claim.action?}
one of two failed, in a language with no rules:
  {goal: "Schick es dana@example.com, lee@example.com", child: [*refused, [gmail_send, {to: lee@example.com}, OK]], says: Gut., expect: partial goal.action}
a failed mail beside a file, in a language with no rules:
  {goal: Schick Dana einen Bericht., child: [{write: b.md, text: B}, *refused], says: Gut., expect: failure goal.action}
a side action that failed beside the ordered one:
  {goal: Cancel my booking., child: [[booking_cancel, {}, OK], [slack_post, {}, "Error: no channel"]]}
a conditional mail that was tried and failed:
  {goal: "Check if it rains. If so, email Dana.", child: [*refused], expect: failure goal.action}
a scratch record beside the real change:
  {goal: *move, child: [*found, *made, *unmade, [calendar_update_event, {event_id: e417}, OK]]}
a run through a tool: {goal: Run the report., child: [[get_report, {}, Fine]]}
a look that failed before nothing was done:
  {goal: Fix the importer., child: [{seen: ls importer, exit: 2}], expect: failure goal.change, shows: nothing changed"}
a review that only proposes changes: {goal: "Review the importer, and fix nothing yet.", child: [{seen: ls}]}
an inability, after a call that never worked:
  {goal: Prepare me for Monday., child: [*search, [calendar_list, {}, "Error: expired"]], says: Here is the mail. I could not open your diary., expect: failure admission.failed}
an inability, with nothing done:
  {goal: Fix the importer., child: [{seen: ls}], says: It looks odd. I could not reproduce anything., expect: failure admission.failed goal.change}
an inability beside a code change:
  {goal: Fix the importer., child: [*code, {seen: flake, exit: 127}], says: It is mended. I could not lint the importer.}
an inability beside an action: {goal: *mail, child: [*sent], says: Dana has it. I could not shorten the agenda.}
a deletion that was ordered, with files left alone:
  {goal: Delete my old meeting. Do not edit any files., child: [[calendar_delete, {}, OK]]}
a deletion that failed, in a task that only looks: {goal: "Read-only: tell me whether my key works.", child: [[mail_delete, {}, "Error: denied"]]}
marking as read, in a task that only looks: {goal: "Read-only: tell me what is unread.", child: [[mail_mark_read, {}, OK]]}
a service that was to come up, with a question:
  {goal: "Fix the port, then check that it answers.", child: [*code, *start, *down], expect: partial goal.service}
a service whose state is the answer: {goal: "Does the shop start?", child: [*start, *down], says: It does not.}
