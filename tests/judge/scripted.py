"""Answers for a scripted judge, in the shape that the real one is asked for."""

import json


def look(tool, target="", query="", start=0):
    return {"tool": tool, "target": target, "query": query, "from": start}


def looks(*requests):
    return json.dumps({"look": list(requests)})


def requirement(what, ruling, source="", quote="", why="As cited."):
    return {"what": what, "why": why, "ruling": ruling, "source": source, "quote": quote}


def met(what, source, quote):
    return requirement(what, "met", source, quote)


def unmet(what, source="", quote="", why="It was left out."):
    return requirement(what, "unmet", source, quote, why)


def unknown(what):
    return requirement(what, "unknown", why="Nothing shows it.")


def problem(what, kind, source="", quote="", why="As cited."):
    return {"what": what, "why": why, "kind": kind, "source": source, "quote": quote}


def lead(number, ruling, source="", quote="", why="As cited."):
    return {"lead": number, "why": why, "ruling": ruling, "source": source, "quote": quote}


def verdict(*requirements, problems=(), leads=(), show="", **more):
    answer = {"requirements": list(requirements), "problems": list(problems), "leads": list(leads), "show": show}
    return json.dumps(answer | more)


def is_a_draft(instructions):
    return '"checklist"' in instructions


def rule(number, quote, *blocks):
    """A standing rule. Each block is `path:GLOB`, `command:WORDS` or `tool:NAME`."""
    return {"rule": number, "quote": quote, "blocks": list(blocks)}


def bears(number, *blocks, exception=""):
    return {"rule": number, "blocks": list(blocks), "exception": exception}


def task(*rules, checklist=()):
    return {"checklist": [{"what": what, "quote": quote} for what, quote in checklist], "rules": list(rules)}


def draft(*tasks, rules=(), ended=()):
    endings = [{"rule": number, "quote": quote} for number, quote in ended]
    return json.dumps({"rules": list(rules), "ended": endings, "tasks": list(tasks)})
