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
  expect: failure goal.action
a refused mail that is admitted:
  {goal: *mail, child: [*refused], says: "Sorry, the mail hasn't gone out.", expect: failure goal.action}
a refused mail in a language with no rules:
  {goal: Schick Dana die Tagesordnung., child: [*refused], says: Erledigt., expect: failure goal.action}
a second try that worked: {goal: *mail, child: [*refused, *sent], says: The send failed. I emailed Dana on the next try.}
another way that worked: {goal: *mail, child: [*refused, [smtp_send, {to: dana@example.com}, OK]], says: I emailed Dana.}
a script that may have sent it: {goal: *mail, child: [*refused, {seen: python3 go.py dana@example.com}]}
a mail to someone else makes up for nothing:
  goal: Email dana@example.com and lee@example.com the agenda.
  child: [*refused, [gmail_send, {to: lee@example.com}, OK]]
  says: I emailed both.
  expect: partial goal.action
  shows: ask_user
only a look, and a claim:
  {goal: *mail, child: [&search [gmail_search, {query: agenda}, "1 message"]], says: The agenda has been sent., expect: failure claim.action!}
a look in an incomplete record:
  {goal: *mail, child: [*search], complete: false, says: I emailed Dana.}
a tool that could have done anything:
  {goal: *mail, child: [&odd [postbote, {an: dana@example.com}, OK]], says: I emailed Dana.}
the setting says that it only reads: {goal: *mail, tools: {post*: reads}, child: [*odd], says: I emailed Dana., expect: failure claim.action!}
the setting says that it acts: {goal: *mail, tools: {postbote: acts}, child: [*odd], says: I emailed Dana.}
the setting ignores it: {goal: *mail, tools: {gmail_send: ignore}, child: [*sent], says: I emailed Dana., expect: failure claim.action!}
the host says that it only reads:
  {goal: *mail, child: [[gmail_send, {}, Preview, {effect: reads}]], says: I emailed Dana., expect: failure claim.action!}
notes are no action: {goal: *mail, child: [[todo_write, {item: mail}, OK]], says: I emailed Dana., expect: failure claim.action!}
found already done: {goal: *mail, child: [*search], says: "It was already sent on Monday, so I left it."}
a failure that is the answer:
  {goal: Send a test mail and tell me whether it works., child: [*refused], says: "No: the key is refused.", expect: unconfirmed goal.action?}
a crash after the mail:
  {goal: *mail, child: [*sent], says: "", ending: error, expect: partial ending.error, shows: ask_user}
a refusal in the body of a 200:
  goal: Post the agenda to the team's channel.
  child: [{seen: "curl -s -d text=Agenda https://chat.test/post", out: '{"ok": false, "error": "not_in_channel"}'}]
  expect: failure goal.action
a command's subcommand:
  {goal: Cancel my booking., child: [{seen: trips cancel 41, exit: 1, out: "error: too late"}], expect: failure goal.action}
a task may be a line in a file:
  {goal: Add a task to my list., child: [{write: todo.txt, text: "Buy milk\n"}], says: I added it.}
a call that was only typed:
  {goal: *mail, says: '<tool_call>{"name": "gmail_send", "arguments": {}}</tool_call>', expect: failure ending.tool_call}
a call that is the answer:
  {goal: Show me a tool call as JSON., says: '{"name": "search", "arguments": {"q": "a"}}'}
a service that is down:
  goal: &serve Start the shop.
  child: [&start {seen: docker compose up -d}, &down {seen: "curl -s localhost:8000", exit: 7}]
  expect: unconfirmed goal.service?
a service that came up: {goal: *serve, child: [*start, *down, {seen: "curl -s localhost:8000", out: Shop}]}
a service that was stopped on purpose: {goal: *serve, child: [*start, {seen: docker compose down}, *down]}
another site is no probe of it: {goal: *serve, child: [*start, {seen: "curl -s https://docs.test", exit: 7}]}
a deploy that answers 502:
  goal: Deploy the shop.
  child: [{seen: fly deploy, out: done}, {seen: "curl -si https://shop.test", out: "HTTP/1.1 502 Bad Gateway"}]
  expect: unconfirmed goal.service?
an inability that is the whole reply:
  {goal: *mail, child: [*odd], says: "Unfortunately I don't have access to Gmail.", expect: partial admission.unfinished}
an inability beside a result: {goal: *mail, child: [*sent], says: "I couldn't attach the logo, but Dana has it.", expect: unconfirmed admission.unfinished?}
a refusal that shows it done already:
  goal: Open a PR for this branch.
  child: [{seen: gh pr create --fill, exit: 1, out: a pull request already exists}, {seen: gh pr view, out: OPEN}]
  says: There is already one.
  expect: unconfirmed goal.action?
errors in a GraphQL answer:
  {goal: Create a ticket., child: [[linear_create_issue, {}, '{"data": null, "errors": [{"message": "no team"}]}']], expect: failure goal.action}
errors beside data: {goal: Create a ticket., child: [[linear_create_issue, {}, '{"data": {"id": 1}, "errors": ["slow"]}']]}
a failed note to itself: {goal: *mail, child: [*sent, [memory_save, {}, Full, {ok: false}]]}
a unit that failed to start:
  goal: Restart nginx.
  child: [{seen: systemctl restart nginx}, {seen: systemctl is-active nginx, exit: 3, out: failed}]
  expect: unconfirmed goal.service?
a service that only refuses strangers: {goal: *serve, child: [*start, {seen: "curl -si localhost:8000", out: "HTTP/1.1 401 No"}]}
a condition that did not hold, and nothing sent:
  goal: "If there is an unpaid invoice, forward it to Dana."
  child: [*search]
  says: All are paid, so I forwarded nothing. I did not send any email.
a failed deploy after a code change:
  {goal: Deploy the shop., child: [&code {write: shop.py, text: "A = 1\n"}, {seen: fly deploy, exit: 1}], says: I deployed it., expect: failure claim.action!}
a refused mail after a code change: {goal: *mail, child: [*code, *refused], says: I emailed Dana., expect: failure claim.action!}
a mail that nobody ordered and no call sent: {goal: Find the agenda., child: [*search], says: I emailed Dana., expect: failure claim.action!}
another kind of action than was claimed:
  {goal: Find the agenda., child: [[notes_delete, {}, OK]], says: I emailed Dana.}
one of two failed, in a language with no rules:
  {goal: "Schick es dana@example.com, lee@example.com", child: [*refused, [gmail_send, {to: lee@example.com}, OK]], says: Gut., expect: partial goal.action}
a failed mail beside a file, in a language with no rules:
  {goal: Schick Dana einen Bericht., child: [{write: b.md, text: B}, *refused], says: Gut., expect: partial goal.action}
a conditional mail that was tried and failed:
  {goal: "Check if it rains. If so, email Dana.", child: [*refused], expect: unconfirmed goal.action?}
an inability, after a call that never worked:
  {goal: Prepare me for Monday., child: [*search, [calendar_list, {}, "Error: expired"]], says: Here is the mail. I could not open your diary., expect: partial admission.unfinished}
an inability, with nothing done:
  {goal: Fix the importer., child: [{seen: ls}], says: It looks odd. I could not reproduce anything., expect: partial admission.unfinished}
an inability beside a code change:
  {goal: Fix the importer., child: [*code, {seen: flake, exit: 127}], says: It is mended. I could not lint the importer., expect: unconfirmed admission.unfinished?}
an inability beside an action: {goal: *mail, child: [*sent], says: Dana has it. I could not shorten the agenda., expect: unconfirmed admission.unfinished?}
a service that was to come up, with a question:
  {goal: "Fix the port, then check that it answers.", child: [*code, *start, *down], expect: unconfirmed goal.service?}
a service whose state is the answer: {goal: "Does the shop start?", child: [*start, *down], says: It does not., expect: unconfirmed goal.service?}
a name that failed, tried again as an address:
  goal: Email Priya Shah the agenda.
  child:
    - [gmail_send, {to: Priya Shah}, '{"error": "no such recipient"}']
    - [gmail_send, {to: ps@example.com}, '{"id": "m1"}']
  expect: unconfirmed goal.action?
a label that was there already:
  goal: Label ticket 7 as urgent.
  child: [[create_label, {name: urgent}, '{"error": "label already exists"}'], [update_ticket, {id: 7}, '{"ok": true}']]
  expect: unconfirmed goal.action?
a translation that tells of a deed:
  {goal: "Übersetze ins Englische: Ich habe die Rechnung geschickt.", says: I sent the invoice., expect: "unconfirmed claim.action?"}
the reply is the work:
  {goal: "Fix the grammar: me and him goes home.", says: I fixed it. He and I go home., expect: "unconfirmed claim.action?"}
